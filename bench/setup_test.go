// Package bench times ralph through its binary, beside a shell loop and beside
// other runners. See docs/performance.md.
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/proc/proctest"
)

// A site is a project to time runners in, with a home and a PATH of its own, so
// that no runner can find a real agent.
type site struct {
	b              *testing.B
	root, dir, bin string
	env            []string
}

func newSite(b *testing.B, files int) *site {
	root := b.TempDir()
	s := &site{b: b, root: root, dir: filepath.Join(root, "repo"), bin: filepath.Join(root, "bin")}
	s.env = []string{"PATH=" + s.bin, "HOME=" + filepath.Join(root, "home"), "GIT_CONFIG_NOSYSTEM=1", "DO_NOT_TRACK=1"}
	s.write("../home/.gitconfig", "[user]\n\tname = Bench\n\temail = bench@example.com\n[gc]\n\tauto = 0\n")
	s.check(os.MkdirAll(s.bin, 0o755))
	for name := range strings.FieldsSeq("sh bash env git cat sleep grep sed head rm mkdir cp which") {
		s.link(name, name)
	}
	s.check(proctest.Build(s.bin, "ralph/cmd/ralph"))
	for i := range files {
		s.write(fmt.Sprintf("src/pkg%03d/file%05d.txt", i/100, i), strings.Repeat(fmt.Sprintf("line of file %d\n", i), 60))
	}
	s.sh("git init -q -b main && git add -A && git commit -qm start && git repack -adq")
	return s
}

func (s *site) check(err error) {
	s.b.Helper()
	if err != nil {
		s.b.Fatal(err)
	}
}

// link puts a program, named by its path or found on the real PATH, on the site's as name.
func (s *site) link(program, name string) {
	path, err := exec.LookPath(program)
	s.check(err)
	s.check(os.Symlink(path, filepath.Join(s.bin, name)))
}

func (s *site) write(name, content string) {
	name = filepath.Join(s.dir, name)
	s.check(os.MkdirAll(filepath.Dir(name), 0o755))
	s.check(os.WriteFile(name, []byte(content), 0o755))
}

func (s *site) command(script string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, "sh"), "-ec", script)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *site) sh(script string) string {
	s.b.Helper()
	out, err := s.command(script).CombinedOutput()
	if err != nil {
		s.b.Fatalf("%s: %v\n%s", script, err, out[max(0, len(out)-4000):])
	}
	return strings.TrimSpace(string(out))
}

// time runs a script, once the disk and git's index have settled.
func (s *site) time(script string) time.Duration {
	s.b.Helper()
	time.Sleep(1100 * time.Millisecond) // git reads again any file that is as new as its index
	s.sh("git status --porcelain")
	start := time.Now()
	s.sh(script)
	return time.Since(start)
}

// restart puts the project on a new branch from its first commit, with these files committed.
func (s *site) restart(files map[string]string) {
	s.sh(fmt.Sprintf("git checkout -qf -B work-%d main && git clean -qfdx", time.Now().UnixNano()))
	for name, content := range files {
		s.write(name, content)
	}
	s.sh("git add -A && git commit -q --allow-empty -m plan")
}

// expectWork fails unless the checked-out commit holds a file for each of n items.
func (s *site) expectWork(n int) {
	s.b.Helper()
	if got := s.sh("git ls-tree -r --name-only HEAD | grep -c '^done/' || :"); got != fmt.Sprint(n) {
		s.b.Fatalf("%s of %d items were committed", got, n)
	}
}

func itemID(i int) string { return fmt.Sprintf("ITEM-%04d", i+1) }

// prd returns a plan of n independent items.
func prd(n int) string {
	type story struct {
		ID       string   `json:"id"`
		Title    string   `json:"title"`
		Criteria []string `json:"acceptanceCriteria"`
		Priority int      `json:"priority"`
		Passes   bool     `json:"passes"`
	}
	plan := struct {
		Name    string  `json:"name"`
		Stories []story `json:"userStories"`
	}{Name: "bench"}
	for i := range n {
		plan.Stories = append(plan.Stories, story{ID: itemID(i), Title: "Do " + itemID(i), Criteria: []string{"Its file exists"}, Priority: 1})
	}
	data, _ := json.MarshalIndent(plan, "", "  ") // these types always encode
	return string(data)
}

// agent is the --agent-cmd: it takes its time, and writes one file.
func agent(seconds int) string {
	pause := ""
	if seconds > 0 {
		pause = fmt.Sprintf("sleep %d; ", seconds)
	}
	return `if [ "$RALPH_ROLE" = validate ]; then echo "<promise>APPROVE</promise>"; exit; fi; ` + pause +
		`mkdir -p done; echo $RALPH_ITEM > done/$RALPH_ITEM; echo "<promise>NEXT</promise>"`
}

var sizes = []int{50, 20_000}
