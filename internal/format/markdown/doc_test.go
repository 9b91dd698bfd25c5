package markdown

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/plan"
)

func parse(t *testing.T, source string) *Doc {
	t.Helper()
	d, err := Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestBoxesAreFoundAsPeopleTypeThem(t *testing.T) {
	for source, want := range map[string]string{
		"- [ ] a\n* [X] b\n+ [~] c\n\n1. [x] d\n":            "a +b c +d",
		"Next:\n12. [ ] a\n13) [x] b\n":                      "a +b",
		"- [] a\n- [ x] b\n-\u00a0[\u00a0]\u00a0c\n":         "a +b c",
		"- group\n\t- [ ] a\n\t\t- [x] b\n":                  "a +b",
		"- [ ] a\r- [x] b\r":                                 "a +b",
		"- [ ] a\n  ---\n":                                   "a",
		"```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [ ] a\n": "a",
		"- [P] no\n- [x](link)\n- use [ ] no\n> - [ ] no\n":  "",
		"---\ntags:\n- [x]\n---\n- [ ] a\n":                  "a",
		"---\n\n- [ ] a\n\n---\n":                            "a",
	} {
		d := parse(t, source)
		var got []string
		for _, b := range Boxes(d.Body().Blocks...) {
			got = append(got, map[bool]string{true: "+"}[b.Ticked]+d.Text(b.Prose))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("boxes of %q = %q, want %q", source, got, want)
		}
	}
}

func TestSetChangesOnlyTheValue(t *testing.T) {
	for before, want := range map[string]string{
		"text\n":         "---\nstatus: done\n---\n\ntext\n",
		"\ufefftext\r\n": "\ufeff---\r\nstatus: done\r\n---\r\n\r\ntext\r\n",
		"---\n---\n":     "---\nstatus: done\n---\n",
		"---\né: ü\nstatus:   old  # why\n---\n": "---\né: ü\nstatus:   done  # why\n---\n",
		"---\nStatus: 'old'\n---":                "---\nStatus: 'done'\n---",
		"---\nstatus:\nb: [1,\n  2]\n---\n":      "---\nstatus: done\nb: [1,\n  2]\n---\n",
		"---\nstatus: # why\nb: 1\n---\n":        "---\nstatus: done # why\nb: 1\n---\n",
		"---\n  a:\n    status: x\n---\n":        "---\n  a:\n    status: x\n  status: done\n---\n",
	} {
		d := parse(t, before)
		if err := d.Set(Setting{"status", "done"}); err != nil {
			t.Errorf("%q: %v", before, err)
		}
		if got, _ := d.Bytes(); string(got) != want {
			t.Errorf("%q became %q, want %q", before, got, want)
		}
	}
}

func TestAnyValueStaysOneValue(t *testing.T) {
	for _, value := range []string{"null", "a: b # c", "x\n---\nstatus: done", "opus[1m]", "4.5", strings.Repeat("long ", 50) + "end"} {
		d := parse(t, "---\nmodel: null\n---\n")
		if err := d.Set(Setting{"model", value}); err != nil {
			t.Fatal(err)
		}
		out, _ := d.Bytes()
		if got := parse(t, string(out)).Front.Value("model"); got != value || strings.Count(string(out), "\n") != 3 {
			t.Errorf("%q came back as %q from %q", value, got, out)
		}
	}
}

func TestCommandsAreToldBySyntax(t *testing.T) {
	for _, c := range []struct {
		text, want string
		judged     bool
	}{
		{"Unit: `cd api && .venv/bin/python -m pytest -q` — covers: an empty cart", "cd api && .venv/bin/python -m pytest -q", false},
		{"`frobnicate --all` and `frobnicate twice`", "frobnicate --all|frobnicate twice", false},
		{"`make`, then `./check.sh`", "make|./check.sh", false},
		{"Run `frobnicate`", "frobnicate", false},
		{"`$ CI=1 go test\n   ./...` returns 0", "CI=1 go test ./...", false},
		{"`[ -f out.txt ]`, `! grep -q x a`", "[ -f out.txt ]|! grep -q x a", false},
		{"E2E (after `npm run build`): `npm run e2e`", "npm run e2e", false},
		{"Types hold (`npx tsc`)", "npx tsc", false},
		{"`grep -r TODO src` is empty", "grep -r TODO src", true},
		{"No new errors from `ruff check .`", "ruff check .", true},
		{"`npm test` — same 5 failures as before", "npm test", true},
		{"`./greet Ann` prints `hello there`", "./greet Ann", true},
		{"Write `tests/cart.spec.ts` and `./src/cart.go` for `total()`", "", false},
		{"`GET /api/cart`, `DEV=false`, `select * from t`, `.venv/bin/python`", "", false},
		{"`count == 0`, `count > 0`, `status: done`, `--force`, `Sign in`", "", false},
		{"Do not run `make deploy`", "", false},
		{"Manual: `npm run dev`, and look at the page", "", false},
	} {
		run := ReadCommands(c.text)
		if got := strings.Join(run.Commands, "|"); got != c.want || run.Judged != c.judged || run.Commands == nil {
			t.Errorf("%q: commands %q, judged %v; want %q, %v", c.text, got, run.Judged, c.want, c.judged)
		}
	}
}

func TestGatesKeepShellConstructsWhole(t *testing.T) {
	want := []string{"cd a && make  # fast", "go test \\\n  ./...", "for f in *; do\n  test -s $f\ndone", "a; b", "sh <<END\n# kept\ntrue\nEND", "a |\n  b"}
	for source, want := range map[string][]string{
		"```bash\n# first\n" + strings.Join(want, "\n\n# next\n") + "\n```\n```sql\nDROP x;\n```\n```\nok\n```\n": want,
		"```console\n$ make test\nok 3 tests\n$ make lint\n```\n":                                                 {"make test", "make lint"},
		"- `make test`\n- Lint: `make lint`\n- go vet ./...\n- make sure that it looks right\n":                   {"make test", "make lint", "go vet ./..."},
	} {
		d, p := parse(t, source), &plan.Plan{}
		d.AddGates(p, d.Body(), d.Body().Blocks)
		var got []string
		for _, gate := range p.Gates {
			got = append(got, gate.Command)
		}
		if !slices.Equal(got, want) || len(p.Problems) > 0 {
			t.Errorf("gates = %q with %v, want %q", got, p.Problems, want)
		}
	}
}

func TestObjectiveLeavesOutTheFirstItemsHeadings(t *testing.T) {
	const source = "# Shop\n\n## Why\nTo sell.\n\n## Phase 1 (complete)\n\n### Cart\n- [x] add\n"
	if got, want := parse(t, source).Objective(strings.Index(source, "- [x]")), "# Shop\n\n## Why\nTo sell."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
