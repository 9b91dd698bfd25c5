package bmad_test

import (
	"testing"
	"testing/fstest"

	"ralph/internal/format/bmad"
	"ralph/internal/plan"
)

const sprintFile, openTask, doneTask = "sprint-status.yaml", "## Tasks\n- [ ] List\n", "## Tasks\n- [x] List\n"

func sprint(first, second string) []byte {
	return []byte("development_status:\n  epic-1: in-progress\n  1-1-a: " + first + "\n  1-2-b: " + second + "\n")
}

func TestNext(t *testing.T) {
	for name, c := range map[string]struct{ first, second, firstTasks, want string }{
		"the first that is ready":      {"ready-for-dev", "ready-for-dev", openTask, "1-1-a.md"},
		"one in progress comes first":  {"ready-for-dev", "in-progress", openTask, "1-2-b.md"},
		"one with no open task waits":  {"in-progress", "ready-for-dev", doneTask, "1-2-b.md"},
		"unless there is no other one": {"in-progress", "backlog", doneTask, "1-1-a.md"},
		"none":                         {"review", "backlog", openTask, ""},
	} {
		files := fstest.MapFS{"1-1-a.md": {Data: []byte(c.firstTasks)}, "1-2-b.md": {Data: []byte(openTask)}}
		if got := bmad.Next(files, sprintFile, sprint(c.first, c.second)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTheSprintFollowsItsStory(t *testing.T) {
	done := plan.SetState{Item: 0, State: plan.Done}
	for name, c := range map[string]struct {
		tasks, before string
		edit          plan.Edit
		after         string
	}{
		"the first task":  {openTask + "- [ ] Sort\n", "ready-for-dev", done, "in-progress"},
		"the last task":   {openTask, "in-progress", done, "review"},
		"a reopened task": {doneTask, "review", plan.SetState{Item: 0, State: plan.Open}, "in-progress"},
		"an added task":   {doneTask, "done", plan.AddItem{Title: "Sort"}, "in-progress"},
	} {
		files := fstest.MapFS{"stories/1-1-a.md": {Data: []byte(c.tasks)}, sprintFile: {Data: sprint(c.before, "backlog")}}
		changed, err := bmad.Story{}.ApplyAll("stories/1-1-a.md", files, c.edit)
		if got, want := string(changed[sprintFile]), string(sprint(c.after, "backlog")); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
