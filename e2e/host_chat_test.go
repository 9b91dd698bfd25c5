package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A chat plays one conversation of a host, with the messages that the host documents.
type chat struct {
	*project
	host, id string
	replies  string // as Gemini piles them up
	step     string // what it was last told to do
}

// A hookAnswer is what `ralph hook stop` printed.
type hookAnswer struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
	Note     string `json:"systemMessage"`
	FollowUp string `json:"followup_message"`
	raw      string // both streams
}

const (
	saysNext    = "Did it.\n<promise>NEXT</promise>"
	saysDone    = "All done.\n<promise>COMPLETE</promise>"
	saysApprove = "<promise>APPROVE</promise>"
)

// twoItems returns a project whose gate is red while the file bad exists.
func twoItems() files {
	return files{"test.sh": "test ! -e bad\n", "prd.json": `{"project": "demo", "userStories": [
  {"id": "A", "title": "First thing", "passes": false, "verify": "test -e a"},
  {"id": "B", "title": "Second thing", "passes": false, "verify": "test -e b"}]}`}
}

// startChat sets a loop up, and starts it in a conversation.
func startChat(t *testing.T, host string, content files, setup ...string) *chat {
	t.Helper()
	c := &chat{project: newProject(t, content), host: host, id: "mine"}
	c.ralph(0, append([]string{"setup", "--gate", "sh test.sh"}, setup...)...)
	c.start()
	return c
}

func (c *chat) start(args ...string) {
	c.t.Helper()
	c.step = c.ralph(0, append([]string{"start", "--session", c.id}, args...)...)
}

func (c *chat) other(id string) *chat { return &chat{project: c.project, host: c.host, id: id} }

func (c *chat) transcript() string { return filepath.Join(c.root, c.id+".jsonl") }

func (c *chat) record(line any) {
	c.t.Helper()
	file, err := os.OpenFile(c.transcript(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(c.t, err)
	defer file.Close()
	must(c.t, json.NewEncoder(file).Encode(line))
}

// message returns the host's message for a turn that ends with said.
func (c *chat) message(said string) map[string]any {
	type object = map[string]any
	m := object{"session_id": c.id, "cwd": c.dir, "transcript_path": c.transcript(), "hook_event_name": "Stop", "stop_hook_active": c.replies != ""}
	switch c.host {
	case "claude":
		c.record(object{"type": "assistant", "message": object{"content": said}})
		m["last_assistant_message"], m["background_tasks"] = said, []any{}
	case "codex":
		m["last_assistant_message"], m["turn_id"], m["transcript_path"] = said, "turn", nil
	case "gemini":
		c.record(object{"type": "gemini", "content": said})
		fallthrough
	case "gemini with no transcript":
		c.replies = strings.TrimPrefix(c.replies+"\n"+said+" "+said[len(said)-3:], "\n")
		m["hook_event_name"], m["prompt"], m["prompt_response"] = "AfterAgent", saysDone, c.replies
	case "cursor":
		c.record(object{"role": "user", "message": object{"content": []object{{"type": "text", "text": c.step}}}})
		c.record(object{"role": "assistant", "message": object{"content": []object{{"type": "text", "text": said}}}})
		c.record(object{"type": "turn_ended", "status": "success"})
		return object{"conversation_id": c.id, "hook_event_name": "stop", "status": "completed", "loop_count": 0,
			"workspace_roots": []string{c.root, c.dir}, "transcript_path": c.transcript()}
	}
	return m
}

// hookProcess returns the hook, ready to start outside the project, as a person's own hooks may be.
func (c *chat) hookProcess(message any, args ...string) *exec.Cmd {
	input, isText := message.(string)
	if !isText {
		data, err := json.Marshal(message)
		must(c.t, err)
		input = string(data)
	}
	cmd := c.command("ralph", append([]string{"hook", "stop"}, args...)...)
	cmd.Dir, cmd.Stdin = c.root, strings.NewReader(input)
	return cmd
}

// hook sends a message. Whatever that is, the hook must exit 0 and print JSON or nothing.
func (c *chat) hook(message any, args ...string) (a hookAnswer) {
	c.t.Helper()
	var stderr bytes.Buffer
	cmd := c.hookProcess(message, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err == nil && len(out) > 0 {
		err = json.Unmarshal(out, &a)
	}
	if a.raw = string(out) + stderr.String(); err != nil || (a.Decision == "block") != (a.Reason != "") {
		c.t.Fatalf("the hook: %v\n%s", err, a.raw)
	}
	return a
}

// turn does some work and says something. The loop must go on, with a step that holds want.
func (c *chat) turn(work, said string, want ...string) {
	c.t.Helper()
	c.sh(work)
	a := c.hook(c.message(said))
	if c.step = a.Reason; c.host == "cursor" {
		c.step = a.FollowUp
	}
	c.holds(c.step, append(want, "fresh sub-agent")...)
}

// lastTurn is turn for one that ends the loop. The person must be shown want, and then left in peace.
func (c *chat) lastTurn(work, said string, want ...string) {
	c.t.Helper()
	c.sh(work)
	a := c.hook(c.message(said))
	if a.Decision != "" || strings.Contains(a.FollowUp, "sub-agent") {
		c.t.Fatalf("the loop went on:\n%s", a.raw)
	}
	c.holds(a.Note+a.FollowUp, want...)
	c.ignored(c.message("Anything else?"))
}

func (c *chat) ignored(message any) {
	c.t.Helper()
	if a := c.hook(message); a.raw != "" {
		c.t.Fatalf("the hook answered %v with:\n%s", message, a.raw)
	}
}

func (c *chat) holds(text string, want ...string) {
	c.t.Helper()
	if i := slices.IndexFunc(want, func(w string) bool { return !strings.Contains(text, w) }); i >= 0 {
		c.t.Fatalf("%q is not in:\n%s\n%s", want[i], text, c.ralph(0, "status"))
	}
}

// stands checks the run's state and reason, and each item's state and attempts.
func (c *chat) stands(want string) {
	c.t.Helper()
	s := c.status()
	got := strings.TrimSpace(s.State + " " + s.StopReason)
	for _, it := range s.Items {
		got += fmt.Sprintf(", %s %d", it.State, it.Attempts)
	}
	if got != want {
		c.t.Fatalf("the run is %q, want %q\n%s", got, want, c.ralph(0, "status"))
	}
}
