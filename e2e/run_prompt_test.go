package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRunWithNoPlan(t *testing.T) {
	playLoopScenes(t, nil, []string{"--gate", "sh test.sh"}, []loopScene{{
		name: "green work lands until the promise comes with green gates", args: []string{"--prompt", "Build it"},
		agent: `echo $n > work$n; case $n in 1) say NEXT;; 2) touch bad;; 3) say COMPLETE;; 4) rm bad; say COMPLETE;; esac`,
		calls: ".1 .1 .2 .2", items: "1:done:2:gated",
		after: `told 1 'Build it'; told 3 'Build it'; test -e work2; test $(git rev-list --count main..ralph/build-it) = 2; no git cat-file -e HEAD~:work2`,
	}, {
		name: "a custom promise is compared literally", files: files{"job.md": "\ufeffFrom a file\r\n"}, args: []string{"--prompt", "@job.md", "--promise", "ALL .* done"},
		agent: `echo $n > work; case $n in 1) say COMPLETE;; 2) say 'ALL is done';; 3) say 'ALL .* done';; esac`,
		calls: ".1 .1 .1", items: "1:done:1:gated", after: `test "$(head -n 1 $OUT/prompt.1)" = 'From a file'`,
	}, {
		name: "work that is never finished ends with the iterations", args: []string{"--prompt", "Build it", "2"}, agent: loopWork,
		exit: 3, stop: "max_iterations", calls: ".1 .1", items: "1:open:0",
	}, {
		name: "no work ends as a stall", args: []string{"--prompt", "Build it"}, agent: `say NEXT`,
		exit: 3, stop: "stalled", calls: ".1 .2 .3", items: "1:open:3",
	}, {
		name: "the promise may come after the work has landed", args: []string{"--prompt", "Build it"},
		agent: `if [ $n = 1 ]; then ` + loopWork + `; else say COMPLETE; fi`,
		calls: ".1 .1", items: "1:done:1:gated", after: `test $(git rev-list --count main..) = 1`,
	}})
}

func TestRunPromptsStaySmallAndStartAlike(t *testing.T) {
	t.Parallel()
	stories := make([]string, 1000)
	for i := range stories {
		stories[i] = fmt.Sprintf(`S%d "description": %q`, i, strings.Repeat("words ", 40))
	}
	content := loopStories(stories...)
	content["prd.json"] = strings.Replace(content["prd.json"], `"project"`, `"description": "`+strings.Repeat("goal ", 20_000)+`", "project"`, 1)
	content["progress.txt"] = strings.Repeat("an old note\n", 100_000) + "the latest note\n"
	content["ralph-prompt.md"] = "MY OWN PROMPT\n"
	p := newProject(t, content)
	s := loopScene{agent: `touch bad; [ $n = 1 ] || rm bad; ` + loopWork}
	p.ralph(3, "run", "2", "--gate", `test ! -e bad || { seq 200000; exit 1; }`, "--agent-cmd", s.command())

	var start string
	for n := 1; n <= 3; n++ {
		data, err := os.ReadFile(filepath.Join(p.root, "out", fmt.Sprint("prompt.", n)))
		must(t, err)
		prefix, rest, _ := strings.Cut(string(data), "## S")
		if n == 1 {
			start = prefix
		}
		if len(data) > 12_000 || prefix != start || !strings.HasPrefix(prefix, "MY OWN PROMPT\n") || !strings.Contains(rest, "the latest note") {
			t.Errorf("prompt %d, of %d bytes, is too long, starts otherwise than the first, or lacks the notes:\n%s", n, len(data), data)
		}
	}
}
