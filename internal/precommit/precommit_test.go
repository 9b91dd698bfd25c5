package precommit

import (
	"testing"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestNameFindsTheHookThatACommitWouldRun(t *testing.T) {
	const script = "#!/bin/sh\n"
	for name, c := range map[string]struct {
		files           []string
		hooksPath, want string
	}{
		"none":                     {[]string{"README", ""}, "", ""},
		"not executable":           {[]string{".git/hooks/pre-commit", "exit 1\n"}, "", ""},
		"installed, over settings": {[]string{".git/hooks/pre-commit", script, "lefthook.yml", ""}, "", ".git/hooks/pre-commit"},
		"in the tree":              {[]string{"hooks/pre-commit", script}, "hooks", "hooks/pre-commit"},
		"husky, not installed":     {[]string{".husky/pre-commit", "npm test\n"}, "", ".husky/pre-commit"},
		"lefthook, not installed":  {[]string{".config/lefthook.toml", ""}, "", "lefthook"},
		"turned off":               {[]string{".pre-commit-config.yaml", ""}, "/dev/null", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkout := gittest.New(t)
			checkout.Commit("Start", c.files...)
			if c.hooksPath != "" {
				checkout.Git("config", "core.hooksPath", c.hooksPath)
			}
			repo, err := git.Open(t.Context(), checkout.Dir)
			if err != nil {
				t.Fatal(err)
			}
			defer repo.Close()
			if got, err := Name(t.Context(), repo); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestOnlyAFailureForAMissingToolIsExcused(t *testing.T) {
	const missing = "./lint.sh: line 3: eslint: command not found"
	for name, c := range map[string]struct {
		exit            int
		output, changed string
		excused         bool
	}{
		"the shell stops":         {127, missing + "\n", "a.js", true},
		"the manager says so":     {1, "Executable `ruff` not found\n", "a.py", true},
		"the hook goes on":        {1, missing + "\na.js: trailing space\n", "a.js", false},
		"the work calls the tool": {127, missing + "\n", "lint.sh", false},
	} {
		r := gate.Result{Status: gate.Red, Exit: c.exit, Output: c.output}
		if got := missingTool(r, []git.Change{{Path: c.changed}}); (got != "") != c.excused {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestAHookThatWasRedStillRefusesNewComplaints(t *testing.T) {
	red := func(output string) gate.Result { return gate.Result{Status: gate.Red, Exit: 1, Output: output} }
	before := red("old.go:3: unused variable\nfailed in 12ms\n")
	for output, want := range map[string]bool{
		"old.go:9: unused variable\nfailed in 340ms\n":                           true,
		"old.go:3: unused variable\nnew.go:1: unused import\nfailed in 12ms\n":   false,
		"old.go:3: unused variable\nold.go:4: unused variable\nfailed in 12ms\n": false,
	} {
		if got := addsNothing(red(output), before, before); got != want {
			t.Errorf("addsNothing(%q) = %t", output, got)
		}
	}
	if addsNothing(before, gate.Result{Status: gate.Green}, before) {
		t.Error("a hook that passes with nothing staged was excused")
	}
}
