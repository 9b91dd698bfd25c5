package e2e

import (
	"syscall"
	"testing"
)

// What a command has confirmed is in the journal, so it survives whatever happens to the run.
func TestRequestsReachALiveRunAndSurviveItsDeath(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		p := newProject(t, files{"prd.json": storyPlan("A", "B", "C")})
		args := []string{"run", "--gate", "true", "--agent-cmd", agent(pausing + `echo "$prompt" > "$OUT/$RALPH_ITEM"
case $RALPH_ITEM:$prompt in
A:*) echo '[found] Story D' ;;
B:*ANSWER*) ;;
B:*) printf 'Which?\n<promise>BLOCKED</promise>\n'; exit ;;
C:*) [ -e "$OUT/once" ] || { touch "$OUT/once"; pause; } ;;
esac
echo turn >> "$RALPH_ITEM.txt"; next`)}
		run := p.launch(args...)
		run.awaitPause()
		p.ralph(0, "answer", "B", "ANSWER")
		p.ralph(0, "revise", "A", "REVISION")
		p.ralph(0, "answer", "C", "MEANWHILE")
		p.ralph(0, "accept", "P1")
		p.ralph(0, "add", "Story E")
		says(t, p.ralph(2, "add", "Story E"), "already")
		if killed {
			run.signal(syscall.SIGKILL)
			run.wait(-1)
			p.ralph(0, args...)
		} else {
			run.resume()
			run.wait(0)
		}
		p.holds(`grep -q REVISION "$OUT/A"; grep -q ANSWER "$OUT/B"; grep -q MEANWHILE "$OUT/C"; is 2 grep -c turn A.txt
is 6 git rev-list --count main..; is 1 grep -c 'Story D' prd.json; is 1 grep -c 'Story E' prd.json; is '' git status --porcelain`)
	}
}

func TestItemsThatAreAcceptedWhileAnotherIsGatedLandToo(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A", "B", "C"), "check.sh": pausing + `if [ -e "$OUT/slow" ]; then rm "$OUT/slow"; pause; fi`})
	p.ralph(3, "run", "--gate", "sh check.sh", "--agent-cmd", agent(`echo "It is there already."; next`))
	p.sh(`touch "$OUT/slow"; echo mine > mine.txt; git add mine.txt; git commit -qm mine`)
	first := p.launch("accept", "A")
	first.awaitPause()
	p.ralph(0, "accept", "B")
	first.resume()
	first.wait(0)
	if s := p.status(); s.Items[0].State != "done" || s.Items[1].State != "done" || s.StopReason != "held" {
		t.Errorf("status %+v, want A and B done, and C held", s)
	}
}
