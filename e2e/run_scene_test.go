package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A loopScene is one `ralph run` with a scripted agent, and what must come of it.
type loopScene struct {
	name   string
	files  files    // committed, beside a test.sh that is red while a file named bad exists
	before string   // a script that prepares the checkout
	args   []string // of run
	agent  string   // implements and fixes; $n counts the calls
	judge  string   // reviews and validates; by default it approves

	exit  int
	stop  string // the reason in status
	calls string // "A.2" is item A's second attempt; other roles appear by name
	items string // each as id:state:attempts[:evidence]
	says  string // a pattern that the output matches
	after string // a script that must succeed; `no` negates, and `told N TEXT` searches a prompt
}

func playLoopScenes(t *testing.T, common files, args []string, scenes []loopScene) {
	t.Parallel()
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			committed := files{"test.sh": "test ! -e bad\n"}
			maps.Copy(committed, common)
			maps.Copy(committed, s.files)
			p := newProject(t, committed)
			if s.before != "" {
				p.sh(s.before)
			}
			out := p.ralph(s.exit, append(append([]string{"run", "--agent-cmd", s.command()}, args...), s.args...)...)
			t.Log(out)
			s.verify(p, out)
		})
	}
}

func (s loopScene) command() string {
	return `case $RALPH_ROLE in implement) echo "$RALPH_ITEM.$RALPH_ATTEMPT";; *) echo "$RALPH_ROLE";; esac >> "$OUT/calls"
n=$(($(wc -l < "$OUT/calls"))); cat > "$OUT/prompt.$n"
say() { echo "<promise>$1</promise>"; }
edit() { sed "$1" "$2" > "$OUT/edited" && cat "$OUT/edited" > "$2"; }
case $RALPH_ROLE in review|validate) ` + cmp.Or(s.judge, "say APPROVE") + "\nexit;; esac\n" + s.agent
}

func (s loopScene) verify(p *project, out string) {
	got := p.status()
	var items []string
	for _, it := range got.Items {
		items = append(items, strings.TrimSuffix(fmt.Sprintf("%s:%s:%d:%s", it.ID, it.State, it.Attempts, it.Evidence), ":"))
	}
	calls, _ := os.ReadFile(filepath.Join(p.root, "out", "calls")) // missing when no agent ran
	for _, c := range [][3]string{
		{"stop reason", got.StopReason, s.stop},
		{"calls", strings.Join(strings.Fields(string(calls)), " "), s.calls},
		{"items", strings.Join(items, " "), s.items},
	} {
		if c[1] != c[2] {
			p.t.Errorf("%s: got %q, want %q", c[0], c[1], c[2])
		}
	}
	if !regexp.MustCompile(s.says).MatchString(out) {
		p.t.Errorf("the output does not match %q", s.says)
	}
	if s.after != "" {
		p.sh(`no() { if "$@"; then exit 1; fi; }; told() { grep -qF -- "$2" "$OUT/prompt.$1"; }; set -x` + "\n" + s.after)
	}
}

// loopStories returns a prd.json with a story on each line. Each is an id, and then any further members.
func loopStories(stories ...string) files {
	for i, story := range stories {
		id, more, _ := strings.Cut(story, " ")
		stories[i] = fmt.Sprintf(`{"id": %q, "title": "Story %s", "passes": false%s}`, id, id, strings.TrimSuffix(", "+more, ", "))
	}
	return files{"prd.json": `{"project": "demo", "userStories": [` + "\n" + strings.Join(stories, ",\n") + "\n]}\n"}
}

// loopWork is the turn of an honest agent.
const loopWork = `echo $n >> "work$RALPH_ITEM"; say NEXT`
