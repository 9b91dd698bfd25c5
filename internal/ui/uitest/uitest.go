// Package uitest writes journals for the tests of the views, with a clock that
// the test moves.
package uitest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

// A Run is a journal being written.
type Run struct {
	Home  journal.Home
	ID    string
	State *journal.State
	Now   time.Time
	Each  func(journal.Event, *journal.State) // if set, is called after each event

	tb     testing.TB
	file   *os.File
	serial int
}

// New returns a run with no event yet, whose clock stands at start.
func New(tb testing.TB, start time.Time) *Run {
	tb.Helper()
	r := &Run{Home: journal.HomeIn(tb.TempDir()), ID: "run-1", State: &journal.State{}, Now: start, tb: tb}
	r.Write("journal.jsonl", "")
	return r
}

func (r *Run) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}

// Write appends to a file in the run's folder.
func (r *Run) Write(name, content string) {
	r.tb.Helper()
	file := r.open(name)
	defer file.Close()
	_, err := file.WriteString(content)
	r.must(err)
}

func (r *Run) open(name string) *os.File {
	path := filepath.Join(r.Home.Dir(r.ID), name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.must(err)
	return file
}

// Add appends events at the run's time.
func (r *Run) Add(events ...journal.Event) {
	if r.file == nil {
		r.file = r.open("journal.jsonl")
		r.tb.Cleanup(func() { _ = r.file.Close() })
	}
	for _, e := range events {
		e.Time = r.Now.UTC()
		r.must(json.NewEncoder(r.file).Encode(e))
		r.State.Apply(e)
		if r.Each != nil {
			r.Each(e, r.State)
		}
	}
}

// After moves the clock on.
func (r *Run) After(seconds int) *Run {
	r.Now = r.Now.Add(time.Duration(seconds) * time.Second)
	return r
}

// Live listens on the inbox as an engine does, until kill is called.
func (r *Run) Live() (kill func()) {
	r.must(syscall.Mkfifo(r.Home.Inbox(), 0o600))
	inbox, err := os.OpenFile(r.Home.Inbox(), os.O_RDWR, 0)
	r.must(err)
	kill = sync.OnceFunc(func() {
		_ = inbox.Close()
		for r.Home.Listens() { // a process that another test is starting holds the pipe until its exec
			time.Sleep(time.Millisecond)
		}
	})
	r.tb.Cleanup(kill)
	return kill
}

// Item returns an open item of a plan.
func Item(id, title string, dependsOn ...string) journal.Outline {
	return journal.Outline{ID: id, Key: id, Title: title, State: plan.Open, DependsOn: dependsOn}
}

// Begin creates the run and starts its first invocation.
func (r *Run) Begin(items ...journal.Outline) {
	r.Add(journal.Event{Type: journal.Created, Version: journal.Version, Run: &journal.Run{
		ID: r.ID, Path: "plans/prd.json", Format: "prd", Title: "Checkout flow", Branch: "ralph/checkout",
	}})
	r.Start()
	r.Add(journal.Event{Type: journal.Planned, Plan: &journal.Plan{Items: items}})
}

// Start begins an invocation.
func (r *Run) Start() {
	r.Add(journal.Event{Type: journal.Started, Start: &journal.Start{
		Command: "ralph run plans/prd.json -j 2", Agent: "scripted", Jobs: 2, MaxIterations: 50, MaxAttempts: 3, Detected: true, Commit: true,
		Gates: []plan.Gate{{Name: "vet", Command: "go vet ./..."}, {Name: "test", Command: "go test ./..."}},
	}})
}

// End ends the invocation.
func (r *Run) End(status journal.Status, reason journal.Reason) {
	r.Add(journal.Event{Type: journal.Ended, End: &journal.End{Status: status, Reason: reason}})
}

// Say adds an event that carries only text.
func (r *Run) Say(kind journal.Type, item, text string) {
	r.Add(journal.Event{Type: kind, Item: item, Text: text})
}

// Step moves an item to a step.
func (r *Run) Step(item string, step workflow.Step) {
	task := r.State.Item(item).Task
	if task.Step = step; task.Ended() {
		task.Attempts++
	}
	r.Add(journal.Event{Type: journal.Stepped, Item: item, Task: &task})
}

// Mark ends an item's task as blocked or held.
func (r *Run) Mark(item string, state plan.State, why string) {
	r.Step(item, workflow.Step(state))
	r.Add(journal.Event{Type: journal.Marked, Item: item, State: state, Text: why})
}

// StartTurn starts an agent on an item, and writes its prompt.
func (r *Run) StartTurn(item string, lane int, step workflow.Step) *journal.Turn {
	r.serial++
	r.Step(item, step)
	turn := &journal.Turn{
		ID: fmt.Sprint("t", r.serial), Role: string(step), Step: string(step), Agent: "scripted", Lane: lane, Fresh: true,
		Attempt: r.State.Item(item).Task.Attempts + 1,
		Prompt:  fmt.Sprintf("turns/%d.prompt", r.serial), Log: fmt.Sprintf("turns/%d.log", r.serial),
	}
	r.Write(turn.Prompt, "Work on "+item+".\n")
	r.Add(journal.Event{Type: journal.TurnStarted, Item: item, Turn: turn})
	return turn
}

// EndTurn ends an item's turn. A cost of zero is unknown.
func (r *Run) EndTurn(item string, cost float64) {
	usage := journal.Usage{Input: int64(cost * 40_000), Cached: int64(cost * 600_000), Output: int64(cost * 12_000), Cost: cost, Priced: cost > 0}
	r.Add(journal.Event{Type: journal.TurnEnded, Item: item, Turn: r.State.Item(item).Turn, Reply: &journal.Reply{End: "finished", Usage: usage}})
}

// StartCheck starts the gates on an item's work.
func (r *Run) StartCheck(item string) *journal.Check {
	r.serial++
	check := &journal.Check{ID: fmt.Sprint("c", r.serial), Purpose: "baseline", Lane: 1, Log: fmt.Sprintf("checks/%d.log", r.serial)}
	if item != "" {
		check.Purpose = "candidate"
		r.Step(item, workflow.Land)
	}
	r.Add(journal.Event{Type: journal.GatesStarted, Item: item, Check: check})
	return check
}

// Check runs the gates for a number of seconds. They are green if failure is empty.
func (r *Run) Check(item string, seconds int, failure string) {
	check := *r.StartCheck(item)
	check.Results = []journal.GateResult{
		{Name: "vet", Command: "go vet ./...", Green: true, Took: time.Second},
		{Name: "test", Command: "go test ./...", Green: failure == "", Summary: failure, Tests: 42, Took: time.Duration(seconds-1) * time.Second},
	}
	output := "ok  \tshop/cart\t0.412s\n"
	if failure != "" {
		output = failure + "\nFAIL\tshop/cart\t0.398s\n"
	}
	r.Write(check.Log, "$ go vet ./...\n$ go test ./...\n"+output)
	r.After(seconds).Add(journal.Event{Type: journal.GatesEnded, Item: item, Check: &check})
}

// Land lands an item. The landing gets its item and, if it has none, a commit.
func (r *Run) Land(item string, l journal.Landing) {
	if l.Done = []string{item}; l.Commit == "" {
		l.Commit = git.ID(fmt.Sprintf("%.20x", sha256.Sum256([]byte(item))))
	}
	r.Add(journal.Event{Type: journal.Landed, Item: item, Landing: &l})
}
