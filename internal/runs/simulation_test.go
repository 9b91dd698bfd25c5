package runs_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/runs"
	"ralph/internal/worker"
)

var seeds = flag.Uint64("seeds", 10, "how many runs to simulate")

func TestMain(m *testing.M) { gittest.Main(m) }

type story struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Passes    bool     `json:"passes"`
	DependsOn []string `json:"depends_on,omitempty"`
	Allowed   []string `json:"allowed_paths,omitempty"`
}

// A world plays every agent and gate of a run, on real git objects. Turns and
// checks end in random order; agents crash, break the gate, and get in each
// other's way, both in one file and in ways that only the gate can see.
type world struct {
	t       *testing.T
	repo    *git.Repo
	stories map[string]story

	mu      sync.Mutex
	random  *rand.Rand
	working map[int]string // item by lane
	gating  map[int]bool
	green   map[git.ID]bool // code that a gate has passed
}

func (w *world) roll(n int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.random.IntN(n)
}

func (w *world) dawdle() { time.Sleep(time.Duration(w.roll(12)) * time.Millisecond) }

func (w *world) has(tree git.ID, name string) bool {
	entry, err := w.repo.Lookup(w.t.Context(), tree, name)
	return err == nil && !entry.IsZero()
}

// put sets a file of tree; empty content removes it.
func (w *world) put(tree git.ID, name, content string) git.ID {
	change := git.Change{Path: name}
	var err error
	if content != "" {
		change.New.Mode = git.Regular
		change.New.ID, err = w.repo.WriteBlob(w.t.Context(), []byte(content))
	}
	if err == nil {
		tree, err = w.repo.Edit(w.t.Context(), tree, change)
	}
	if err != nil {
		w.t.Error(err)
	}
	return tree
}

func (w *world) code(tree git.ID) git.ID {
	return w.put(w.put(tree, "prd.json", ""), "progress.txt", "")
}

func (w *world) Turn(_ context.Context, t worker.Turn, _ worker.Listener) (worker.Reply, error) {
	me := w.stories[t.Item]
	w.mu.Lock()
	for lane, other := range w.working {
		if lane == t.Lane || other == t.Item || me.Allowed != nil && slices.Equal(me.Allowed, w.stories[other].Allowed) {
			w.t.Errorf("%s started in lane %d while %s was in lane %d", t.Item, t.Lane, other, lane)
		}
	}
	w.working[t.Lane] = t.Item
	w.mu.Unlock()
	for _, need := range me.DependsOn {
		if !w.has(t.Tree, w.stories[need].file()) {
			w.t.Errorf("%s started without the work of %s", t.Item, need)
		}
	}
	if lane := fmt.Sprint(t.Item, "@", t.Lane); t.Session != "" && t.Session != lane {
		w.t.Errorf("a correction of %s went to %s", t.Session, lane)
	}
	w.dawdle()
	reply := worker.Reply{Result: agent.Result{End: agent.Finished, Text: "<promise>NEXT</promise>", Session: fmt.Sprint(t.Item, "@", t.Lane)}}
	reply.Tree = w.put(w.put(w.put(t.Tree, me.file(), "done\n"), me.file()+".bad", ""), me.file()+".rival", "")
	switch w.roll(10) {
	case 0:
		reply.End = agent.Crashed
	case 1, 2:
		reply.Tree = w.put(reply.Tree, me.file()+".bad", "x\n")
	case 3, 4:
		reply.Tree = w.put(reply.Tree, me.file()+".rival", "x\n")
	case 5, 6, 7:
		if me.Allowed == nil {
			reply.Tree = w.put(reply.Tree, "shared", t.Item+"\n")
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.working, t.Lane)
	return reply, nil
}

func (w *world) Resume(context.Context, worker.Turn, worker.Listener) (worker.Reply, error) {
	return worker.Reply{}, fs.ErrInvalid
}

func (s story) file() string { return strings.Join(s.Allowed, "") + s.ID }

// Check is red on any .bad file, and on two .rival files.
func (w *world) Check(_ context.Context, c worker.Check) ([]gate.Result, error) {
	w.mu.Lock()
	if w.gating[c.Lane] {
		w.t.Errorf("two checks in gate lane %d", c.Lane)
	}
	w.gating[c.Lane] = true
	w.mu.Unlock()
	w.dawdle()
	files, err := w.repo.Diff(w.t.Context(), "", c.Tree)
	faults := 0
	for _, f := range files {
		faults += 2*strings.Count(f.Path, ".bad") + strings.Count(f.Path, ".rival")
	}
	result, code := gate.Result{Gate: c.Gates[0], Status: gate.Red}, w.code(c.Tree)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.gating[c.Lane] = false; faults < 2 {
		result.Status, w.green[code] = gate.Green, true
	}
	return []gate.Result{result}, err
}

func TestNoUnverifiedTreeLandsAndNoItemLandsTwice(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { simulate(t, rand.New(rand.NewPCG(seed, 0))) })
	}
}

func simulate(t *testing.T, random *rand.Rand) {
	w := &world{t: t, random: random, stories: map[string]story{}, working: map[int]string{}, gating: map[int]bool{}, green: map[git.ID]bool{}}
	var stories []story
	for i := range 14 {
		s := story{ID: fmt.Sprint("s", i), Title: "Story"}
		if i > 0 && random.IntN(3) == 0 {
			s.DependsOn = []string{fmt.Sprint("s", random.IntN(i))}
		}
		if random.IntN(3) == 0 {
			s.Allowed = []string{fmt.Sprintf("area%d/", random.IntN(2))}
		}
		stories, w.stories[s.ID] = append(stories, s), s
	}
	data, err := json.Marshal(stories)
	check(t, err)
	dir := gittest.New(t)
	dir.Commit("start", "prd.json", string(data))
	src, err := format.Find(dir.Path("."), "prd.json")
	check(t, err)
	jobs := max(random.IntN(7), 1)
	e, err := runs.Open(t.Context(), runs.Options{
		Workdir: src.Workdir, Format: src.Format, Plan: src.Plan,
		Settings: config.Settings{Jobs: jobs, GateJobs: 1 + random.IntN(jobs), MaxAttempts: 3, MaxIterations: 1000, Commit: true, Gates: []plan.Gate{{Command: "check"}}},
		Serve: func(repo *git.Repo, _ *worker.Local) (worker.Agents, worker.Gates, error) {
			w.repo = repo
			return w, w, nil
		},
	})
	check(t, err)
	defer func() { check(t, e.Close()) }()
	check(t, e.Execute(t.Context()))

	commits, err := w.repo.Log(t.Context(), "main..HEAD")
	check(t, err)
	landed := map[string]int{}
	for _, c := range commits {
		if !w.green[w.code(c.Tree)] {
			t.Errorf("%q landed on code that no gate passed", c.Subject())
		}
		for _, id := range c.Trailers("Ralph-Item") {
			for _, need := range w.stories[id].DependsOn {
				if !w.has(c.Tree, w.stories[need].file()) {
					t.Errorf("%s landed before %s", id, need)
				}
			}
			landed[id]++
		}
	}
	state := e.State()
	for _, it := range state.Items {
		done := it.State == plan.Done
		if done != (landed[it.ID] == 1) || landed[it.ID] > 1 || done != w.has(commits[len(commits)-1].Tree, w.stories[it.ID].file()) {
			t.Errorf("%s is %s, and landed %d times", it.ID, it.State, landed[it.ID])
		}
		waits := slices.ContainsFunc(it.DependsOn, func(id string) bool { return landed[id] == 0 })
		if it.State == plan.Open && !waits && !strings.Contains(state.End.Detail, "in a row") {
			t.Errorf("%s was ready, and the run ended %+v", it.ID, state.End)
		}
	}
	if (state.End.Status == journal.Complete) != (len(landed) == len(stories)) || len(landed) == 0 {
		t.Errorf("%d of %d items landed, and the run ended %+v", len(landed), len(stories), state.End)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
