package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// faultyGit is a git that fails once: at request number $FAIL_AT, counted while
// the checkout is on main. A request is a call, or a line sent to a batch process.
const faultyGit = `#!/bin/sh
due() {
	read -r head < "$OUT/../repo/.git/HEAD"
	[ "$head" = 'ref: refs/heads/main' ] || return 1
	echo "$1" >> "$OUT/requests"
	[ "$(wc -l < "$OUT/requests")" -ge "$FAIL_AT" ] && [ ! -e "$OUT/failed" ] && echo "$1" > "$OUT/failed"
}
if due "$*"; then echo 'fatal: Input/output error' >&2; exit 128; fi
case $* in
*cat-file*--batch*) while IFS= read -r line && ! due "$line"; do printf '%s\n' "$line"; done | "$REAL_GIT" "$@" ;;
*) exec "$REAL_GIT" "$@" ;;
esac
`

// Each request to git fails in turn while ralph looks, from the default branch, for the run to resume.
func TestFailingGitStartsNoNewRun(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"prd.json": storyPlan("A", "B")})
	args := []string{"run", "--gate", "true", "--agent-cmd", agent(`echo $RALPH_ITEM >> "$OUT/turns"
		if [ $RALPH_ITEM = A ]; then echo x > A.txt; next; else printf 'Which key?\n<promise>BLOCKED</promise>\n'; fi`)}
	p.ralph(3, args...)
	p.write(files{"../faulty/git": faultyGit})

	errored := 0
	for n := 1; ; n++ {
		p.sh(`git switch -qf main; rm -f "$OUT/requests" "$OUT/failed"`)
		cmd := p.command("ralph", args...)
		cmd.Env = append(cmd.Environ(), "PATH="+filepath.Join(p.root, "faulty")+":"+bin, "REAL_GIT="+filepath.Join(bin, "git"), fmt.Sprint("FAIL_AT=", n))
		out, _ := cmd.CombinedOutput()
		request, err := os.ReadFile(filepath.Join(p.root, "out", "failed"))
		got := p.sh(`echo $(git branch --format='%(refname:short)') / $(ls .git/ralph/runs | wc -l) / $(cat "$OUT/turns")`)
		if want := "main ralph/demo / 1 / A B"; got != want {
			t.Fatalf("branches / runs / turns are %q, want %q, after git failed at %s%s", got, want, request, out)
		}
		switch code := cmd.ProcessState.ExitCode(); {
		case code == 3: // the run was found, and is still blocked
		case err == nil && (code == 1 || code == 2):
			errored++
		default:
			t.Fatalf("exit %d after git failed at %q\n%s", code, request, out)
		}
		if err != nil { // there was no request number n
			break
		}
	}
	if errored == 0 {
		t.Error("no failure of git was reported")
	}
}
