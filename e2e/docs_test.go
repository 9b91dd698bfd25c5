package e2e

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/cli"
	"ralph/internal/swarm"
)

func TestDocsNameOnlyCommandsAndFlagsThatExist(t *testing.T) {
	t.Parallel()
	root := cli.Root()
	cli.Finish(root)
	root.Version = cli.Version()
	root.InitDefaultVersionFlag()
	known := map[string]bool{"--approval-mode": true, "--auto": true, "--allow-all": true, "--disable-sandbox": true} // other programs' own
	var collect func(*cobra.Command)
	collect = func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		cmd.Flags().VisitAll(func(f *pflag.Flag) { known["--"+f.Name] = true })
		for _, sub := range cmd.Commands() {
			collect(sub)
		}
	}
	collect(root)

	for _, page := range readManual(t) {
		for _, code := range slices.Concat(page.spans, page.lines) {
			if args, ok := ralphArguments(t, code); ok {
				if word := unknownWord(root, args); word != "" {
					t.Errorf("%s shows `%s`, but ralph has no %s there", page.name, code, word)
				}
			}
		}
		for _, span := range page.spans {
			// The flags on the fleet's page are another program's.
			if flag := flagOf(span); strings.HasPrefix(flag, "--") && !known[flag] && page.name != "docs/fleet.md" {
				t.Errorf("%s names %s, which no command has", page.name, flag)
			}
		}
	}
}

// flagOf returns the flag that code starts with, without its value, or "".
func flagOf(code string) string {
	if name := strings.TrimLeft(code, "-"); name == code || name == "" {
		return ""
	}
	return strings.FieldsFunc(code, func(r rune) bool { return r == ' ' || r == '=' })[0]
}

// unknownWord returns the first of args that should name a command or one of its flags, and does not.
func unknownWord(root *cobra.Command, args []string) string {
	cmd, rest, _ := root.Find(args) // what it cannot find is left in rest
	if cmd.HasSubCommands() && len(rest) > 0 && unicode.IsLower(rune(rest[0][0])) {
		return rest[0]
	}
	for _, arg := range rest {
		flag := flagOf(arg)
		long, isLong := strings.CutPrefix(flag, "--")
		if isLong && cmd.Flags().Lookup(long) == nil || !isLong && flag != "" && cmd.Flags().ShorthandLookup(flag[1:2]) == nil {
			return flag
		}
	}
	return ""
}

// TestDocsCommandsRun takes one project through every example that needs no agent.
func TestDocsCommandsRun(t *testing.T) {
	t.Parallel()
	examples := map[string]map[string][]string{} // by command, then by their whole text
	for _, page := range readManual(t) {
		for _, line := range page.lines {
			if args, ok := ralphArguments(t, line); ok && len(args) > 0 && page.name != walkThrough {
				if examples[args[0]] == nil {
					examples[args[0]] = map[string][]string{}
				}
				examples[args[0]][strings.Join(args, " ")] = args
			}
		}
	}
	p := newProject(t, files{"Makefile": "test:\n\tsh test.sh\n", "test.sh": "true\n", "plans/prd.json": `{
"branchName": "ralph/csv-export", "user_stories": [
{"id": "US-001", "title": "Lands", "passes": false}, {"id": "US-002", "title": "Blocked", "passes": false},
{"id": "US-003", "title": "Held", "passes": false}, {"id": "US-004", "title": "Blocked too", "passes": false},
{"id": "US-005", "title": "Blocked as well", "passes": false}]}`, "ralph.toml": `gate = "sh test.sh"` + "\nagent_cmd = '''" +
		agent(`case $RALPH_ITEM in US-001) echo 1 >one; echo '[found] More'; echo '[found] Less'; next;; US-003) next;; *) echo '<promise>BLOCKED</promise>';; esac`) + "\n'''\n"})
	run := func(commands ...string) {
		for _, command := range commands {
			// An example that names its items goes before one that takes all that are left.
			for _, line := range slices.SortedFunc(maps.Keys(examples[command]), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
				code := 0
				if command == "doctor" && strings.Contains(line, "--agent") {
					code = 1 // it is not installed
				}
				p.ralph(code, examples[command][line]...)
			}
			delete(examples, command)
		}
	}
	run("--version", "completion", "demo", "check", "gate", "doctor")
	p.ralph(3, "run")
	run("status", "log", "report", "verify", "steer", "answer", "accept", "dismiss", "retry", "revise", "add", "stop", "clean", "init")
	p.sh("git add -A && git commit -qm 'Keep what the examples wrote'")
	run("install", "setup", "start", "hook", "cancel", "uninstall")

	for command := range examples {
		// The dashboard and the watcher do not end by themselves, and have tests of their own.
		if exampleChecks[command] == nil && command != "serve" && command != "watch" {
			t.Errorf("the examples of `ralph %s` were not run: give them a place above", command)
		}
	}
}

func TestDocsSettingsAndPlansParse(t *testing.T) {
	t.Parallel()
	checked := map[string]int{}
	p := newProject(t, files{"todo.md": "- [ ] One\n"})
	for _, page := range readManual(t) {
		for _, b := range page.blocks {
			switch {
			case b.language == "toml":
				p.write(files{"ralph.toml": b.text})
				p.ralph(0, "check", "todo.md", "--gate", "git status")
				must(t, os.Remove(filepath.Join(p.dir, "ralph.toml")))
			case b.language == "json" && page.name == "docs/swarm.md":
				_, err := swarm.Parse(page.name, []byte(b.text))
				must(t, err)
			case b.language == "json", b.language == "markdown":
				p.write(files{"example": b.text})
				p.ralph(0, "check", "example", "--gate", "git status")
			}
			checked[b.language]++
		}
	}
	if checked["toml"] == 0 || checked["json"] == 0 || checked["markdown"] == 0 {
		t.Errorf("examples by language: %v, want some of toml, json and markdown", checked)
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	manual := readManual(t)
	for _, from := range manual {
		for _, link := range from.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			file = filepath.Join(filepath.Dir(from.name), cmp.Or(file, filepath.Base(from.name)))
			hasAnchor := func(to page) bool { return to.name == file && slices.Contains(to.anchors, anchor) }
			if _, err := os.Stat(filepath.Join("..", file)); err != nil || anchor != "" && !slices.ContainsFunc(manual, hasAnchor) {
				t.Errorf("%s links to %s, which is not there", from.name, link)
			}
		}
	}
}
