package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// crashAgent adds a line of its own to its item's file in each turn, and tells
// the test once it has. Item 1 crashes in its first attempt, and 2 needs a correction.
var crashAgent = agent(`item=${RALPH_ITEM:-all} line=turn-$$
echo $line >> work-$item.txt; echo "$item $line" >> "$OUT/written"
case $item in
1) [ $RALPH_ATTEMPT -gt 1 ] || exit 1 ;;
2) case $prompt in *"red light"*) rm -f red ;; *) touch red ;; esac ;;
parked) printf 'I need a key.\n<promise>BLOCKED</promise>\n'; exit ;;
all) if [ -f old.txt ]; then rm -f box; mkdir -p box; echo in > box/in.txt; printf "ours\n2\n3\nedit\n" > mine.txt; mv old.txt new.txt; fi
	sed -i 's/\[ \]/[x]/' "$RALPH_PLAN" ;;
esac
next`)

const crashGate = `if [ -e red ]; then echo red "light"; exit 1; fi`

// A crashScene is a run, and how it must end however often it is killed.
type crashScene struct {
	name    string
	files   files
	prepare string
	flags   []string
	exit    int
	items   string // each item's state and attempts
	landed  string // the Ralph-Item trailers, sorted
	dirty   string // git status
	check   string
}

func crashScenes() []crashScene {
	plan := files{"prd.json": storyPlan("1", "2", "3"), "mine.txt": "mine\n"}
	bundle := files{
		".ralph/plan.md": "# Demo\n", ".ralph/prompt.md": "Do one item.\n", ".ralph/progress.md": "",
		".ralph/items.json": `{"version": 1, "items": [{"id": "1", "description": "One", "steps": ["a"], "passes": false},
			{"id": "2", "description": "Two", "steps": ["a"], "passes": false}]}`,
	}
	checklist := files{"plan.md": "# Demo\n\n## Implementation\n\n- [ ] One\n- [ ] Two\n"}
	tangled := files{"plan.md": checklist["plan.md"], "mine.txt": "mine\n2\n3\n", "old.txt": "old\n", "box": "a file\n"}
	const untangled = `is 'ours 2 3 edit' xargs < mine.txt
		is 'old in draft' sh -c 'cat new.txt box/in.txt draft.txt | xargs'
		[ ! -e old.txt ]
		grep -q 'status: done' plan.md
		is 'mine 2 3 edit' sh -c 'git show refs/ralph/recovery/yours-1:mine.txt | xargs'`
	const all, edit = "done:2 done:1 done:1", "echo edit >> mine.txt"
	const flipped, edited = `is 3 grep -c '"passes": true' prd.json` + "\n", `is "$(printf 'mine\nedit')" cat mine.txt`
	const chain = `[{"id": "1", "title": "One", "passes": false},
		{"id": "2", "title": "Two", "passes": false, "depends_on": ["1"]},
		{"id": "3", "title": "Three", "passes": false, "depends_on": ["2"]}]`
	slowFirst := []string{"--gate", "[ ! -e work-1.txt ] || [ -e work-2.txt ] || sleep 0.8"} // so the others start on its work
	const inOrder = `is '3 2 1' sh -c "git log --format='%(trailers:key=Ralph-Item,valueonly)' | xargs"`
	return []crashScene{
		{name: "lanes", files: plan, prepare: edit, items: all, landed: "1 2 3", dirty: "M mine.txt", check: flipped + edited},
		{name: "four lanes", files: files{"prd.json": storyPlan("1", "2", "3", "4", "5")}, flags: []string{"-j", "4"},
			items: all + " done:1 done:1", landed: "1 2 3 4 5"},
		{name: "overlapped chain", files: files{"prd.json": chain}, flags: slowFirst, items: all, landed: "1 2 3", check: flipped + inOrder},
		{name: "overlapped list", files: plan, flags: slowFirst, items: all, landed: "1 2 3", check: flipped + inOrder},
		{name: "in place", files: plan, prepare: edit, flags: []string{"--in-place"}, items: all, landed: "1 2 3", dirty: "M mine.txt", check: flipped + edited},
		{name: "ignored plan", files: files{"prd.json": plan["prd.json"], ".gitignore": "prd.json\nprogress.txt\n"}, items: all, landed: "1 2 3",
			check: flipped + "is '' git log --oneline -- prd.json progress.txt"},
		{name: "empty folder", files: files{"prd.json": plan["prd.json"]}, prepare: "rm -rf .git", items: all, landed: "1 2 3", check: flipped},
		{name: "blocked item", files: files{"prd.json": storyPlan("parked", "3")}, exit: 3, items: "blocked:1 done:1", landed: "3"},
		{name: "bundle", files: bundle, items: "done:2 done:1", landed: "1 2"},
		{name: "checklist", files: checklist, flags: []string{"plan.md"}, items: "done:1 done:1", dirty: "M plan.md\n?? work-all.txt"},
		{name: "checklist among edits", files: tangled, prepare: edit + "; echo draft > draft.txt", flags: []string{"plan.md"}, items: "done:1 done:1",
			dirty: "D box\n M mine.txt\n D old.txt\n M plan.md\n?? draft.txt\n?? new.txt\n?? work-all.txt", check: untangled},
		{name: "checklist in place", files: checklist, flags: []string{"plan.md", "--in-place"}, items: "done:1 done:1", dirty: "M plan.md\n?? work-all.txt"},
		{name: "committed checklist", files: checklist, flags: []string{"plan.md", "--commit"}, items: "done:1 done:1", landed: "1 2"},
	}
}

func (s crashScene) args() []string {
	return append([]string{"run", "--json", "--gate", crashGate, "--agent-cmd", crashAgent}, s.flags...)
}

func (s crashScene) setUp(t *testing.T) *project {
	p := newProject(t, s.files)
	p.sh(`touch "$OUT/written"; ` + cmp.Or(s.prepare, "true"))
	return p
}

// finish repeats the command, and holds the result to that of a run which nothing killed.
func (s crashScene) finish(p *project) {
	p.t.Helper()
	p.ralph(s.exit, s.args()...)
	var items []string
	for _, it := range p.status().Items {
		items = append(items, fmt.Sprintf("%s:%d", it.State, it.Attempts))
	}
	landed := p.sh("git log --format='%(trailers:key=Ralph-Item,valueonly)' | sort | xargs")
	got := fmt.Sprintf("items %q, landed %q, dirty %q", strings.Join(items, " "), landed, p.sh("git status --porcelain"))
	if want := fmt.Sprintf("items %q, landed %q, dirty %q", s.items, s.landed, s.dirty); got != want {
		p.t.Fatalf("got  %s\nwant %s\n%s", got, want, p.sh("ralph log | grep ^[0-9]; git log --oneline --all --graph"))
	}
	p.holds(s.check + `
		(while read -r item line; do grep -sqx $line work-$item.txt || git grep -qw $line $(git for-each-ref --format='%(refname)' "refs/ralph/recovery/parked-*") || exit; done < "$OUT/written")
		[ 1 -ge $(git for-each-ref refs/heads/ralph/ | wc -l) ]
		! git cat-file -e main:work-3.txt 2>/dev/null`)
	if s.landed != "" {
		p.ralph(0, "verify")
	}
}

// A killer starts the run, and kills the engine at its nth chance. It reports
// how many chances it saw: fewer than n if the run ended first.
type killer func(p *project, args []string, n int) (chances int)

// killAtEvent kills just after the nth record of the journal is written. The
// engine can get no further, since its output is a pipe that holds one line.
func killAtEvent(p *project, args []string, n int) int {
	var ends [2]int
	must(p.t, unix.Pipe2(ends[:], unix.O_DIRECT|unix.O_CLOEXEC))
	_, err := unix.FcntlInt(uintptr(ends[0]), unix.F_SETPIPE_SZ, 1)
	must(p.t, err)
	r, w := os.NewFile(uintptr(ends[0]), "events"), os.NewFile(uintptr(ends[1]), "events")
	defer r.Close()
	_, err = w.WriteString("\n") // fills it
	must(p.t, err)
	cmd := p.command("ralph", args...)
	cmd.Stdout = w
	must(p.t, cmp.Or(cmd.Start(), w.Close()))
	lines := bufio.NewReaderSize(r, 1<<16)
	for range n - 1 {
		if _, err := lines.ReadBytes('\n'); err != nil {
			break
		}
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	for p.journalLines() < n && len(exited) == 0 {
		time.Sleep(time.Millisecond)
	}
	_ = cmd.Process.Kill()
	<-exited
	written := p.journalLines()
	if written > n {
		p.t.Fatalf("the engine got to record %d before the kill at %d", written, n)
	}
	return written
}

func (p *project) journalLines() (n int) {
	names, _ := filepath.Glob(filepath.Join(p.dir, ".git/ralph/runs/*/journal.jsonl"))
	for _, name := range names {
		data, _ := os.ReadFile(name)
		n += bytes.Count(data, []byte("\n"))
	}
	return n
}

// gitShim takes a ticket for each start of git and for each step of a ref
// transaction. At the one that says so it kills the engine, and git goes on.
const gitShim = `#!/bin/sh
step() { read -r ticket < "$OUT/tickets"; [ -z "$ticket" ] || kill -9 $ENGINE; }
step
case "$*" in
*"update-ref "*--stdin) while IFS= read -r line; do case $line in prepare|commit) step; esac; printf '%s\n' "$line"; done | "$GIT" "$@" ;;
*) exec "$GIT" "$@" ;;
esac
`

// killAtGit kills when the engine asks something of git for the nth time.
func killAtGit(p *project, args []string, n int) int {
	const supply = 4000
	p.sh(`mkdir "$OUT/shim"; cat > "$OUT/shim/git" <<'EOF'` + "\n" + gitShim + "EOF\n" + `chmod +x "$OUT/shim/git"`)
	tickets := p.namedPipe("tickets")
	_, err := tickets.WriteString(strings.Repeat("\n", min(n, supply)-1) + "k" + strings.Repeat("\n", supply-min(n, supply)+1))
	must(p.t, err)
	start := `export ENGINE=$$ GIT=$(command -v git) PATH="$OUT/shim:$PATH"; exec ralph "$@"`
	_ = p.command("sh", append([]string{"-c", start, "sh"}, args...)...).Run()
	left, err := unix.IoctlGetInt(int(tickets.Fd()), unix.TIOCINQ)
	must(p.t, err)
	return supply + 1 - left
}

// TestCrashAtEachWrite kills a run once, and repeats its command. It takes a
// seeded sample of the chances; RALPH_TEST_SWEEP=1 takes them all.
func TestCrashAtEachWrite(t *testing.T) {
	t.Parallel()
	for i, s := range crashScenes() {
		for name, kill := range map[string]killer{"event": killAtEvent, "git": killAtGit} {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				t.Parallel()
				if os.Getenv("RALPH_TEST_SWEEP") == "" {
					const fewest = 14 // chances, for each item that lands
					n := 1 + rand.New(rand.NewPCG(uint64(i), uint64(len(name)))).IntN(fewest*max(len(strings.Fields(s.landed)), 1))
					p := s.setUp(t)
					if chances := kill(p, s.args(), n); chances < n {
						t.Fatalf("the run ended after %d chances, before the kill at %d", chances, n)
					}
					s.finish(p)
					return
				}
				for n, more := 1, true; more; n++ {
					t.Run(strconv.Itoa(n), func(t *testing.T) {
						p := s.setUp(t)
						more = kill(p, s.args(), n) >= n
						s.finish(p)
					})
				}
			})
		}
	}
}

// TestCrashAtRandom kills RALPH_TEST_KILLS times, up to five times a run, at moments drawn from RALPH_TEST_SEED.
func TestCrashAtRandom(t *testing.T) {
	want, err := strconv.ParseInt(os.Getenv("RALPH_TEST_KILLS"), 10, 64)
	if err != nil {
		t.Skip("slow: set RALPH_TEST_KILLS to a number of kills")
	}
	seed, _ := strconv.ParseUint(os.Getenv("RALPH_TEST_SEED"), 10, 64) // 0 is as good as any
	var kills, runs atomic.Int64
	scenes := crashScenes()
	t.Cleanup(func() { t.Logf("%d kills in %d runs", kills.Load(), runs.Load()) })
	for i, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			random, p, began := rand.New(rand.NewPCG(seed, uint64(i))), s.setUp(t), time.Now()
			p.ralph(s.exit, s.args()...)
			span := time.Since(began)
			for left := (want + int64(i)) / int64(len(scenes)); left > 0; {
				t.Run("run", func(t *testing.T) {
					p := s.setUp(t)
					for k := range min(left, 5) {
						delay := time.Duration(random.Int64N(int64(span) / (k + 1)))
						if !killAfter(t, p.command("ralph", s.args()...), delay) {
							if k == 0 {
								span = delay // the machine has become faster
							}
							break
						}
						left--
						kills.Add(1)
					}
					runs.Add(1)
					s.finish(p)
				})
			}
		})
	}
}

// killAfter reports whether the command was still running to be killed.
func killAfter(t *testing.T, cmd *exec.Cmd, delay time.Duration) bool {
	must(t, cmd.Start())
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
	return !cmd.ProcessState.Exited()
}
