package e2e

import (
	"strings"
	"testing"

	"ralph/internal/mockmodel"
)

// skipUnconfined skips a test whose run said that this machine cannot confine.
func skipUnconfined(t *testing.T, output string) {
	if strings.Contains(output, "can write outside their lanes") {
		t.Skip("this machine cannot confine writes")
	}
}

func TestUnconfinedChangeOfConfigOrHooksStopsTheRun(t *testing.T) {
	t.Parallel()
	const config, hook = `git -C "$REPO" config core.pager evil`, `echo 'exit 0' > "$REPO/.git/hooks/pre-push"`
	for name, c := range map[string]struct{ flag, agent, gate string }{
		"config":           {"--no-sandbox", config, "true"},
		"hook":             {"--no-sandbox", hook, "true"},
		"hook from a gate": {"--no-sandbox", "", "[ ! -e A.txt ] || " + hook},
		"config in place":  {"--in-place", config, "true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A")})
			p.env = append(p.env, "REPO="+p.dir)
			says(t, p.ralph(1, "run", c.flag, "--gate", c.gate, "--agent-cmd", agent(c.agent+"\necho x > A.txt; next")), "config or hooks")
			p.holds("is 0 git rev-list --count main..\ngit cat-file -e refs/ralph/recovery/A-1:A.txt")
		})
	}
}

func TestRealClaudeCodeWorksConfinedInAFreshHome(t *testing.T) {
	t.Parallel()
	model := mockmodel.Start(t, mockmodel.Script(
		mockmodel.Step{Shell: `echo x > A.txt; echo x > "$REPO/new"; echo x > ~/.zshenv; ralph gate`},
		mockmodel.Step{Text: "Done.\n<promise>NEXT</promise>"}))
	cli, p := model.CLI(t, "claude"), newProject(t, files{"prd.json": storyPlan("A")})
	p.sh("git config user.name Test; git config user.email test@example.com")
	p.env = append(cli.Env, "REPO="+p.dir)
	skipUnconfined(t, p.ralph(0, "run", "--agent", "claude", "--model", cli.Model, "--no-validate", "--gate", "true"))
	p.holds("[ -e A.txt -a ! -e new -a ! -e ~/.zshenv ]")
}
