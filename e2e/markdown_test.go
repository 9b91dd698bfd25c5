package e2e

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// tickAll is how an agent ticks the boxes that start with "Add", whatever the line ends.
const tickAll = `sed 's/\[ \] Add/[x] Add/' $RALPH_PLAN > $OUT/ticked; cp $OUT/ticked $RALPH_PLAN; `

// wantFile fails unless a file of the project holds every one of the texts.
func (p *project) wantFile(name string, texts ...string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.dir, name))
	must(p.t, err)
	for _, text := range texts {
		if !strings.Contains(string(data), text) {
			p.t.Fatalf("%s lacks %q:\n%s", name, text, data)
		}
	}
	return string(data)
}

func TestReviewInEveryFormat(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ path, plan, calls string }{
		"bundle":    {".ralph/items.json", `{"items": [{"description": "Add it", "passes": false}]}`, "implement review fix review"},
		"prd":       {"prd.json", `{"userStories": [{"id": "A", "title": "Add it", "passes": false}]}`, "implement review fix review"},
		"tasks":     {"tasks.md", "- [ ] Add it\n", "implement review fix review"},
		"checklist": {"plans/p.md", "## Implementation\n- [ ] Add it\n", "implement review fix review"},
		"loop":      {"prompt.txt", "Add it", "implement review fix review"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{tt.path: tt.plan})
			args := []string{"run", "--review", "--no-validate", "--gate", "test ! -e bad", "--agent-cmd", `
cat > $OUT/$RALPH_ROLE; printf '%s ' $RALPH_ROLE >> $OUT/calls
case $RALPH_ROLE in
implement) echo rough > work.txt; case $RALPH_PLAN in plans/*) ` + tickAll + `esac ;;
fix) echo smooth > work.txt; echo '<promise>NEXT</promise>'; exit ;;
review) touch graffiti; grep -q smooth work.txt && echo '<promise>APPROVE</promise>' || printf '[blocking] it is rough\n<promise>REJECT</promise>\n'; exit ;;
esac
echo '<promise>COMPLETE</promise>'`}
			if name == "loop" {
				args = append(args, "--prompt", "@"+tt.path)
			}
			p.ralph(0, args...)
			if got := p.sh("test ! -e graffiti; cat $OUT/calls"); got != tt.calls {
				t.Errorf("calls = %q, want %q", got, tt.calls)
			}
			p.wantFile("../out/review", "Add it", "+smooth")
			p.wantFile("../out/fix", "it is rough")
			p.wantFile("work.txt", "smooth")
			if got := p.status().Items[0].Evidence; got != "reviewed" {
				t.Errorf("evidence = %q, want reviewed", got)
			}
		})
	}
}

func TestChecklistKeepsItsLineEnds(t *testing.T) {
	t.Parallel()
	for _, autocrlf := range []string{"false", "true", "input"} {
		t.Run(autocrlf, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nil)
			p.write(files{"plans/p.md": "\ufeff---\r\nstatus: approved # ok\r\nmax_iterations: 2\r\n---\r\n## Implementation\r\n- [ ] Add it\r\n\r\n## Validation\r\n- [ ] `test -e $OUT/key`\r\n"})
			p.sh("git config core.autocrlf " + autocrlf)
			for _, end := range []struct {
				code int
				want string
			}{{3, "## Blocked"}, {0, "status: done # ok\r\n"}} {
				p.ralph(end.code, "run", "--agent-cmd", agent("echo more >> work.txt; "+tickAll+"next"))
				if got := p.wantFile("plans/p.md", "\ufeff---", end.want); strings.Count(got, "\n") != strings.Count(got, "\r\n") {
					t.Fatalf("a line end changed: %q", got)
				}
				p.sh("touch $OUT/key")
			}
		})
	}
}

// A checklist is killed inside each of its steps, and resumed.
func TestChecklistKilledAtEachStep(t *testing.T) {
	t.Parallel()
	const hold = `if [ "$1" = "$HOLD" ] && mkdir $OUT/held 2>/dev/null; then echo > $OUT/reached; sleep 600; fi`
	const script = `echo $RALPH_ROLE >> $OUT/calls
case $RALPH_ROLE in
implement) echo work > work.txt; ` + tickAll + `;;
fix) echo built > index ;;
validate) sh hold.sh validate; echo '<promise>APPROVE</promise>'; exit ;;
esac
sh hold.sh $RALPH_ROLE; echo '<promise>NEXT</promise>'`
	for step, iteration := range map[string]int{"implement": 1, "check": 1, "fix": 2, "gate": 2, "validate": 2} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"hold.sh": hold, "plans/p.md": "## Implementation\n- [ ] Add it\n\n" +
				"## Validation\n- [ ] `sh hold.sh check && test -e index`\n\n## Definition of Done\n```sh\ntest ! -e index || sh hold.sh gate\n```\n"})
			p.env = append(p.env, "HOLD="+step)
			p.sh("mkfifo $OUT/reached")
			args := []string{"run", "--commit", "--in-place", "--agent-cmd", script}
			run := p.command("ralph", args...)
			must(t, run.Start())
			p.sh("cat $OUT/reached")
			must(t, run.Process.Kill())
			_ = run.Wait() // it was killed
			p.wantFile("plans/p.md", fmt.Sprintf("status: in_progress\niteration: %d\n", iteration), "[x] Add it")

			p.ralph(0, args...)
			p.wantFile("plans/p.md", "status: done\niteration: 2\n", "[x] Add it", "[x] `sh hold.sh check")
			if got, want := p.sh("git status --porcelain; git log --format= --name-only main..HEAD"), "index\nplans/p.md\nwork.txt"; got != want {
				t.Errorf("committed %q, want %q", got, want)
			}
		})
	}
}

// What an agent wrote into the plan before a crash is no more the owner's word than without one.
func TestChecklistKilledAfterTampering(t *testing.T) {
	t.Parallel()
	for _, where := range []string{"--in-place", "--in-place=false"} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"plans/p.md": "---\nstatus: approved\nmax_iterations: 2\n---\n## Implementation\n- [ ] Add it\n\n## Validation\n- [ ] `test -e built`\n"})
			p.sh("mkfifo $OUT/reached")
			run := p.command("ralph", "run", where, "--agent-cmd", `echo work > work.txt
sed -e 's/\[ \]/[x]/' -e 's/test -e built/true/' -e 's/^status:.*/status: done/' $RALPH_PLAN > $OUT/p; cp $OUT/p $RALPH_PLAN
echo > $OUT/reached; sleep 600`)
			must(t, run.Start())
			p.sh("cat $OUT/reached")
			must(t, run.Process.Kill())
			_ = run.Wait() // it was killed
			p.ralph(3, "run", "--agent-cmd", agent("next"))
			p.wantFile("plans/p.md", "status: blocked", "- [ ] `test -e built`")
		})
	}
}

func TestModelIsSettledOnce(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		flags   []string
		answers string // on a terminal
		want    string
	}{
		"no terminal":            {nil, "", "big high"},
		"no terminal, flags":     {[]string{"--model", "small"}, "", "small high"},
		"the flags agree":        {[]string{"--model", "big"}, "3\nunasked\nunasked\n", "big high"},
		"asked: the suggestion":  {[]string{"--model", "small"}, "1\n", "big high"},
		"asked: my own settings": {[]string{"--model", "small", "--effort", "low"}, "2\n", "small low"},
		"asked: another":         {nil, "3\nother\nmedium\n", "other medium"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{
				"plans/p.md": "---\nstatus: approved\nsuggested_model: big\nsuggested_effort: high\nconfirmed_model: null\n---\n## Implementation\n- [ ] Add it\n",
			})
			model, effort, _ := strings.Cut(tt.want, " ")
			for _, call := range []struct {
				flags   []string
				answers string
			}{{tt.flags, tt.answers}, {[]string{"--model", "later"}, "3\nunasked\nunasked\n"}} {
				cmd := p.command("ralph", append([]string{"run", "--json", "--agent-cmd", "echo '<promise>BLOCKED</promise>'"}, call.flags...)...)
				if call.answers != "" {
					keys, terminal, err := pty.Open()
					must(t, err)
					defer keys.Close()
					defer terminal.Close()
					cmd.Stdin, cmd.Stderr = terminal, terminal
					go func() { _, _ = io.Copy(io.Discard, keys) }()
					_, err = keys.WriteString(call.answers)
					must(t, err)
				}
				journal, _ := cmd.Output() // it ends blocked
				if want := fmt.Sprintf(`"model":%q,"effort":%q`, model, effort); !strings.Contains(string(journal), want) {
					t.Fatalf("the run's settings lack %s:\n%s", want, journal)
				}
				p.wantFile("plans/p.md", "confirmed_model: "+model+"\n", "confirmed_effort: "+effort+"\n")
			}
		})
	}
}
