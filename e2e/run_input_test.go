package e2e

import (
	"regexp"
	"strings"
	"testing"
)

func TestRunRefusesBadInput(t *testing.T) {
	t.Parallel()
	const usual = "--gate true --agent-cmd ./agent "
	for _, c := range []struct {
		name   string
		files  files
		before string
		args   string
		says   string
	}{
		{"broken JSON", files{"prd.json": "{\"userStories\": [\n{\"id\": \"A\" \"title\": 1}]}"}, "", usual, `prd.json:2: `},
		{"an empty file", files{"prd.json": ""}, "", usual + "prd.json", `prd.json.*(empty|no items)`},
		{"no items", files{"prd.json": `{"userStories": []}`}, "", usual, `prd.json.*no items`},
		{"boxes only in a fence", files{"todo.md": "# Plan\n```\n- [ ] not work\n```\n"}, "", usual + "todo.md", `todo.md`},
		{"a cycle", loopStories(`A "depends_on": ["B"]`, `B "depends_on": ["A"]`), "", usual, `prd.json:\d.*cycle`},
		{"an unknown dependency", loopStories(`A "depends_on": ["Z"]`), "", usual, `prd.json:2.*Z`},
		{"a path that leaves the workdir", loopStories(`A "allowed_paths": ["../x"]`), "", usual, `prd.json:2.*\.\./x`},
		{"no plan", nil, "rm prd.json", usual, `no plan.*ralph init`},
		{"a missing plan", nil, "", usual + "other.json", `other.json`},
		{"an unknown flag", nil, "", usual + "--max-iteration 3", `(?s)--max-iteration.*--help`},
		{"an unknown key", files{"ralph.toml": "\nmax-attempts = 2\n"}, "", usual, `ralph.toml:2.*write "max_attempts"`},
		{"an owner's key", files{"ralph.toml": "no_sandbox = true\n"}, "", usual, `pass --no-sandbox`},
		{"no agent", nil, "", "--gate true", `no agent.*--agent-cmd`},
		{"an unknown agent", nil, "", "--gate true --agent clod", `clod.*claude`},
		{"no gate", nil, "", "--agent-cmd ./agent", `no gate.*--gate`},
		{"no identity", nil, `printf '[user]\nuseConfigOnly = true\n' > ~/.gitconfig`, usual, `git config.*user\.(name|email)`},
		{"no jobs", nil, "", usual + "-j 0", `-j.*from 1`},
		{"no iterations", nil, "", usual + "prd.json 0", `--max-iterations.*from 1`},
		{"jobs in place", nil, "", usual + "-j 2 --in-place", `--in-place.*drop one`},
		{"a cost that cannot be counted", nil, "", usual + "--max-cost 5", `--max-cost.*--max-iterations`},
		{"a plan and a prompt", nil, "", usual + "prd.json --prompt x", `keep one`},
		{"a missing prompt file", nil, "", usual + "--prompt @job.md", `job.md`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"agent": "#!/bin/sh\ntouch $OUT/started\n"})
			p.write(loopStories("A"))
			p.write(c.files)
			p.sh(c.before)
			const everything = `git for-each-ref; git status --porcelain --branch --ignored; ls $OUT; ralph status 2>&1 || true`
			before := p.sh(everything)
			out := p.ralph(2, append([]string{"run"}, strings.Fields(c.args)...)...)
			if !regexp.MustCompile(`\Aralph: .*`+c.says).MatchString(out) || strings.Count(out, "\n") > 2 {
				t.Errorf("got %q, want one message that matches %q", out, c.says)
			}
			if after := p.sh(everything); after != before {
				t.Errorf("before:\n%s\nafter:\n%s", before, after)
			}
		})
	}
}
