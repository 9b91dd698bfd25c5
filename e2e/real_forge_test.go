package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// withTool puts the program that a variable names on the project's PATH, or skips the test.
func (p *project) withTool(variable, name string) {
	path := os.Getenv(variable)
	if path == "" {
		p.t.Skipf("set %s to the path of %s", variable, name)
	}
	dir := filepath.Join(p.root, "tools")
	must(p.t, os.MkdirAll(dir, 0o755))
	must(p.t, os.Symlink(path, filepath.Join(dir, name)))
	p.env = append(p.env, "PATH="+bin+":"+dir)
}

// scriptedGH is a gh that knows of no pull request, and opens any.
const scriptedGH = `#!/bin/sh
printf 'HTTP/2.0 200 OK\n\r\n'
case $7 in *\?*) echo [] ;; *) echo '{"default_branch": "main", "html_url": "https://forge.example/7"}' ;; esac
`

// forgeRemote returns the commands that make origin look like a forge's, and lead to a folder.
func forgeRemote(folder string) string {
	const address = "https://forge.example/shop/web"
	return fmt.Sprintf(`git remote add origin %s; git config "url.%s.insteadOf" %[1]s`, address, folder)
}

func TestRealForgePullRequest(t *testing.T) {
	t.Parallel()
	onEachForge(t, func(t *testing.T, s *stage) {
		issue := s.open(maintainer, "Cart", "")
		s.write(files{"tasks.md": fmt.Sprintf("# Cart\n\n- [ ] T001 Add it\n- [ ] T002 Pay\n  - Issue: #%d\n", issue)})
		s.sh("git add -A; git commit -qm plan")
		run := []string{"run", "--pr", "--agent-cmd", agent(`echo work > $RALPH_ITEM.txt
[ $RALPH_ITEM = T001 ] || [ -e $OUT/key ] || { printf 'I need a key.\n<promise>BLOCKED</promise>\n'; exit; }; next`)}
		for _, end := range []struct {
			code     int
			body     string
			comments int
		}{{3, "I need a key", 1}, {0, "Complete", 2}, {0, "Complete", 2}} {
			out := s.ralph(end.code, run...)
			pulls, comments := s.pulls(mainRepo), s.comments(issue, false)
			if len(pulls) != 1 || !pulls[0].draft || pulls[0].branch != "ralph/cart" || !strings.Contains(pulls[0].body, end.body) ||
				len(comments) != end.comments || !strings.Contains(out, "Pull request "+pulls[0].url) {
				t.Fatalf("pull requests %+v, comments %q\n%s", pulls, comments, out)
			}
			s.editPull(pulls[0].number, "")
			s.sh(`test $(git rev-parse HEAD) = $(git ls-remote origin ralph/cart | cut -f1); touch $OUT/key; ralph retry || true`)
		}
	})
}

func TestRealForgePullRequestFromAFork(t *testing.T) {
	t.Parallel()
	onEachForge(t, func(t *testing.T, s *stage) {
		s.fork()
		s.write(files{"tasks.md": "# Cart\n\n- [ ] T001 Add it\n"})
		s.sh("git add -A; git commit -qm plan; git remote rename origin upstream; git remote add origin " + s.remote(forkRepo) + "; git config remote.pushDefault origin")
		run := []string{"run", "--pr", "--agent-cmd", agent("echo work > work.txt; next")}
		s.ralph(0, run...)
		s.ralph(0, run...)
		if up, own := s.pulls(mainRepo), s.pulls(forkRepo); len(up) != 1 || up[0].from != forkRepo || len(own) != 0 {
			t.Fatalf("upstream has %+v, and the fork %+v", up, own)
		}
		s.sh(`test -z "$(git ls-remote upstream ralph/cart)"; git remote remove upstream`)
		s.ralph(0, run...)
		if up, own := s.pulls(mainRepo), s.pulls(forkRepo); len(up) != 1 || len(own) != 1 {
			t.Fatalf("with no remote for it, upstream has %+v, and the fork %+v", up, own)
		}
	})
}

func TestRealLFSObjectsArePushed(t *testing.T) {
	t.Parallel()
	p, run := notifying(t, "")
	p.withTool("RALPH_TEST_LFS", "git-lfs")
	p.write(files{"../tools/gh": scriptedGH})
	p.sh(`git lfs install; git lfs track 'T*.txt'; git add -A; git commit -qm lfs; touch $OUT/key
git init -q --bare ../remote.git; ` + forgeRemote("file://$OUT/../remote.git") + `; git push -q origin main`)
	p.ralph(0, append(run, "--pr")...)
	got := p.sh("git clone -q -b ralph/cart file://$OUT/../remote.git ../clone; cd ../clone; git show HEAD:T001.txt | grep -c ^oid; cat T001.txt")
	if got != "1\nwork" {
		t.Errorf("a clone has %q, want a pointer in git and the work on disk", got)
	}
}

func TestRealNtfyShowsTheMessage(t *testing.T) {
	t.Parallel()
	port, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, port.Close())
	topic := "http://" + port.Addr().String() + "/cart"
	p, run := notifying(t, "webhook = '"+topic+"'")
	p.withTool("RALPH_TEST_NTFY", "ntfy")
	p.write(files{"../ntfy.yml": "listen-http: " + port.Addr().String()})
	server := exec.CommandContext(t.Context(), filepath.Join(p.root, "tools", "ntfy"), "serve", "--config", filepath.Join(p.root, "ntfy.yml"))
	server.Env = p.env
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context has killed it
	poll := func() (string, error) {
		resp, err := http.Get(topic + "/raw?poll=1")
		if err != nil {
			return "", err
		}
		defer resp.Body.Close()
		lines, err := io.ReadAll(resp.Body)
		return string(lines), err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if _, err := poll(); err == nil || time.Now().After(deadline) {
			break
		}
	}
	p.ralph(3, run...)
	got, err := poll()
	if want := "Cart: T002 blocked: Tell <!channel> & all I need a key. ralph answer T002 \"...\", or ralph retry T002\nCart: Stopped"; err != nil || !strings.HasPrefix(got, want) {
		t.Errorf("the topic has %q (%v), want %q", got, err, want)
	}
}
