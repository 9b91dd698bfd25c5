package config

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"

	"ralph/internal/plan"
)

// layers are the user's config, the ralph.toml at the root and in the workdir, and flags.
type layers struct{ user, root, workdir, flags string }

func (l layers) load(t *testing.T) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	for name, content := range map[string]string{
		"ralph/config.toml": l.user, "repo/ralph.toml": l.root, "repo/app/ralph.toml": l.workdir, "repo/.git/HEAD": "ref: refs/heads/main\n",
	} {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse(strings.Fields(l.flags)); err != nil {
		t.Fatal(err)
	}
	return Load(filepath.Join(dir, "repo", "app"), flags)
}

func (l layers) mustLoad(t *testing.T) *Config {
	t.Helper()
	c, err := l.load(t)
	if err != nil {
		t.Fatalf("%+v: %v", l, err)
	}
	return c
}

func TestTheLastLayerToSetAKeyWins(t *testing.T) {
	for seed := range uint64(50) {
		r := rand.New(rand.NewPCG(seed, 0))
		var l layers
		jobs, timeout, review := 1, time.Hour, false
		for _, layer := range []*string{&l.user, &l.root, &l.workdir, &l.flags} {
			set := func(key string, value any, verb string) {
				if layer == &l.flags {
					*layer += fmt.Sprintf(" --%s=%v", key, value)
				} else {
					*layer += fmt.Sprintf("%s = "+verb+"\n", key, value)
				}
			}
			if r.IntN(2) == 0 {
				jobs = 1 + r.IntN(3)
				set("jobs", jobs, "%d")
			}
			if r.IntN(2) == 0 {
				timeout = time.Duration(1+r.IntN(3)) * 30 * time.Minute
				set("timeout", timeout, "%q")
			}
			if r.IntN(2) == 0 {
				review = r.IntN(2) == 0
				set("review", review, "%t")
			}
		}
		if c := l.mustLoad(t); c.Jobs != jobs || c.Timeout.Duration != timeout || c.Review != review {
			t.Errorf("%+v: got %d %s %t, want %d %s %t", l, c.Jobs, c.Timeout, c.Review, jobs, timeout, review)
		}
	}
}

func TestWhichGatesAreInForce(t *testing.T) {
	own := &plan.Plan{Gates: []plan.Gate{{Name: "plan", Command: "p"}}}
	for _, c := range []struct {
		layers
		plan *plan.Plan
		want []string
	}{
		{layers{root: `gate = "a"`}, &plan.Plan{}, []string{"a: a"}},
		{layers{root: "\ufeffgate = ['a', {name = 'n', command = 'b'}]\r\n"}, &plan.Plan{}, []string{"a: a", "n: b"}},
		{layers{root: "[[gate]]\nname = 'n'\ncommand = 'a'\n[[gate]]\ncommand = 'b'"}, &plan.Plan{}, []string{"n: a", "b: b"}},
		{layers{user: `gate = "a"`, workdir: `gate = "b"`}, &plan.Plan{}, []string{"b: b"}},
		{layers{user: `no_gates = true`, root: `gate = "a"`}, &plan.Plan{}, []string{"a: a"}},
		{layers{root: `gate = "a"`}, own, []string{"plan: p"}},
		{layers{root: `gate = "a"`, flags: "--gate x,y --gate z"}, own, []string{"x,y: x,y", "z: z"}},
		{layers{root: `gate = "a"`, flags: "--no-gates"}, own, nil},
	} {
		gates, declared := c.mustLoad(t).GateSettings().DeclaredGates(c.plan)
		var got []string
		for _, g := range gates {
			got = append(got, g.Name+": "+g.Command)
		}
		if !declared || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%+v: got %q (declared: %t), want %q", c.layers, got, declared, c.want)
		}
	}
}

func TestAModelDoesNotOutliveItsAgent(t *testing.T) {
	const user = "agent = 'claude'\nmodel = 'big'"
	for flags, want := range map[string][3]string{
		"--agent claude": {"claude", "", "big"}, "--agent codex": {"codex", "", ""}, "--agent-cmd mine": {"", "mine", ""},
	} {
		if c := (layers{user: user, flags: flags}).mustLoad(t); [3]string{c.Agent, c.AgentCmd, c.Model} != want {
			t.Errorf("%s: got %q %q %q, want %q", flags, c.Agent, c.AgentCmd, c.Model, want)
		}
	}
}

func TestTheOwnersKeysComeFromTheOwnerOnly(t *testing.T) {
	for _, line := range []string{"pr = true", "No_Sandbox = true", "pass_env = 'TOKEN'"} {
		if c := (layers{user: line}).mustLoad(t); !c.PR && !c.NoSandbox && len(c.PassEnv) == 0 {
			t.Errorf("%s has no effect in the user's config", line)
		}
		for _, l := range []layers{{root: line}, {workdir: line}} {
			if _, err := l.load(t); err == nil || !strings.Contains(err.Error(), "the owner's alone") {
				t.Errorf("%+v: got %v", l, err)
			}
		}
	}
}

func TestAFaultInAFileNamesItsFix(t *testing.T) {
	for content, want := range map[string]string{
		"\ngates = ['a']":                   `ralph.toml:2: unknown key "gates": write "gate"`,
		"[[gate]]\ncommand = 'a'\njobs = 2": `ralph.toml:3: unknown key "gate.jobs": move jobs above the first table`,
		"jobs = '4'":                        "ralph.toml:1: jobs must be a whole number, with no quotes",
		"review = 'yes'":                    "ralph.toml:1: review must be true or false",
		"[roles.review]\nmodel = 5":         "ralph.toml:2: roles.review.model must be text in quotes",
		"gate = {command = 'a'}":            "ralph.toml:1: gate must be a command in quotes, or a list",
		"gate = true":                       "ralph.toml: gate must be a command in quotes",
		"gate = ['a', true]":                "ralph.toml: gate must be a command in quotes",
		"gate = npm test":                   "ralph.toml:1: this value cannot be read: put text in straight quotes",
		"gate = “npm test”":                 "ralph.toml:1: this value cannot be read: put text in straight quotes",
		"[[gate]]\nname = 'a'":              "a gate is empty",
		"timeout = 30":                      `"30" is not a length of time`,
		"gate = 'a'\nno_gates = true":       "keep one",
	} {
		if _, err := (layers{root: content}).load(t); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", content, err, want)
		}
	}
}
