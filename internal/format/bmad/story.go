package bmad

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/format/tasks"
	"ralph/internal/plan"
)

// Story is the format of a story's file, whose status the sprint file repeats. An item is a task.
type Story struct{}

// sprintOf returns the path of the sprint file that lists a story, that file, and
// the story's place in it. The path is "" if there is none.
func sprintOf(workdir fs.FS, name string) (string, sprint, int) {
	for _, dir := range []string{"..", "../..", "../../sprint-artifacts"} {
		file := path.Join(name, dir, "sprint-status.yaml")
		data, _ := fs.ReadFile(workdir, file) // a story needs no sprint
		s, _ := readSprint(data)
		if i := slices.IndexFunc(s.stories, func(s story) bool { return s.key+".md" == path.Base(name) }); i >= 0 {
			return file, s, i
		}
	}
	return "", sprint{}, 0
}

// InSprint reports whether a sprint file lists a file as a story.
func InSprint(workdir fs.FS, name string) bool {
	file, _, _ := sprintOf(workdir, name)
	return file != ""
}

// finished reports whether a story has tasks, and none is left to do.
func finished(name string, data []byte) bool {
	items := tasks.Story.Parse(name, data, nil).Items
	return len(items) > 0 && !slices.ContainsFunc(items, func(item plan.Item) bool { return !item.State.Settled() })
}

// Parse implements plan.Format.
func (Story) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := tasks.Story.Parse(name, data, workdir)
	p.AddContext(workdir, documents...)
	if file, s, own := sprintOf(workdir, name); file != "" {
		p.Files.Items = []string{file}
		var others []string
		for i, story := range s.stories {
			if i != own && !story.state().Settled() {
				others = append(others, story.String())
			}
		}
		p.Omit(0, others, "a run takes one story of the sprint: run again for the next")
	}
	return p
}

// Apply implements plan.Format. It leaves the sprint file alone.
func (Story) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	return tasks.Story.Apply(data, edits...)
}

// ApplyAll implements plan.MultiFile.
func (f Story) ApplyAll(name string, workdir fs.FS, edits ...plan.Edit) (map[string][]byte, error) {
	data, err := fs.ReadFile(workdir, name)
	if err == nil {
		data, err = f.Apply(data, edits...)
	}
	if err != nil {
		return nil, fmt.Errorf("edit the plan: %w", err)
	}
	changed := map[string][]byte{name: data}
	file, s, own := sprintOf(workdir, name)
	if file == "" {
		return changed, nil
	}
	status := s.stories[own].status
	was := strings.TrimSpace(status.Text())
	now := was
	if _, adds := plan.Addition(edits); adds {
		now = tasks.ReopenedStatus(was)
	} else if len(plan.Flips(edits)) > 0 {
		now = tasks.StoryStatus(was, finished(name, data))
	}
	if now != was {
		status.Replace(jsonedit.Quote(now))
		changed[file], err = s.Bytes()
	}
	return changed, err
}
