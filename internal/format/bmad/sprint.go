// Package bmad is the format of BMAD's stories, and of the sprint file that lists them.
package bmad

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
	"ralph/internal/text"
)

const listKey = "development_status"

// storyKey matches a key such as 1-2-sign-in, and not that of an epic or a retrospective.
var storyKey = text.Pattern(`^\d+[a-z]?[-.]\d+[a-z]?`)

// A story is one line of a sprint file.
type story struct {
	key    string
	status jsonedit.Node
}

func (s story) state() plan.State {
	switch word, _, _ := strings.Cut(strings.ToLower(s.status.Text()), " "); word {
	case "done", "complete", "completed":
		return plan.Done
	case "review", "ready-for-review", "in-review":
		return plan.Manual
	case "blocked":
		return plan.Blocked
	case "cancelled", "canceled", "skipped", "dropped", "deferred", "optional", "removed", "superseded", "won't", "wont-do":
		return plan.Skipped
	}
	return plan.Open
}

func (s story) String() string { return fmt.Sprintf("%s (%s)", s.key, s.status.Text()) }

type sprint struct {
	*jsonedit.Doc
	stories []story
}

func readSprint(data []byte) (sprint, error) {
	doc, err := jsonedit.ParseYAML(data)
	if err != nil {
		return sprint{}, err
	}
	s := sprint{Doc: doc}
	for key, status := range doc.Root().Get(listKey).Members() {
		if status.IsNested() {
			if status = status.Get("status"); !status.Exists() {
				return s, &jsonedit.SyntaxError{Line: doc.Root().Get(listKey).Get(key).Line(), Cause: key + " has no status: write `" + key + ": backlog`"}
			}
		}
		if !epic().MatchString(key) {
			s.stories = append(s.stories, story{key, status})
		}
	}
	return s, nil
}

var epic = text.Pattern(`^epic-[^-]*$|retrospective$`)

// IsSprint reports whether YAML is a sprint file.
func IsSprint(data []byte) bool {
	file, _ := text.Decode(data) // a bad byte is for Parse to report
	return strings.Contains("\n"+string(file.Text), "\n"+listKey+":")
}

// fileOf returns the path of a story's file, or "" if it is yet to be written.
func (s sprint) fileOf(workdir fs.FS, name, key string) string {
	// Unquoted, the value is read without its brace.
	location := strings.TrimPrefix(strings.TrimPrefix(s.Root().Get("story_location").Text(), "{"), "project-root}/")
	for _, dir := range []string{path.Dir(name), path.Join(path.Dir(name), "stories"), location} {
		file := path.Join(dir, key+".md")
		if _, err := fs.Stat(workdir, file); err == nil {
			return file
		}
	}
	return ""
}

// Next returns the file of the story that a sprint has in progress, else of the
// first that is ready, or "" if there is none. One with no open task comes last.
func Next(workdir fs.FS, name string, data []byte) (last string) {
	s, _ := readSprint(data) // a broken file has no stories
	for _, status := range []string{"in-progress", "ready-for-dev"} {
		for _, story := range s.stories {
			if file := s.fileOf(workdir, name, story.key); story.status.Text() == status && file != "" {
				if data, _ := fs.ReadFile(workdir, file); !finished(file, data) { // one that cannot be read is for Parse to report
					return file
				}
				last = cmp.Or(last, file)
			}
		}
	}
	return last
}

// Sprint is the format of a sprint file whose stories are yet to be written out as tasks. An item is a story.
type Sprint struct{}

// Parse implements plan.Format.
func (Sprint) Parse(name string, data []byte, workdir fs.FS) *plan.Plan {
	p := &plan.Plan{Format: "bmad-sprint", Path: name, Title: "sprint", Policy: plan.Policy{Ordered: true}}
	defer p.Finish()
	s, err := readSprint(data)
	if bad, ok := errors.AsType[*jsonedit.SyntaxError](err); ok {
		p.Errorf(bad.Line, "%s", bad.Cause)
		return p
	}
	var left, actions []string
	file, _ := text.Decode(data) // it has been read
	lines := strings.Split(string(file.Text), "\n")
	for _, story := range s.stories {
		item := plan.Item{ID: story.key, State: story.state(), Line: story.status.Line(), Digest: story.key}
		item.Title = strings.TrimSpace(strings.ReplaceAll(story.key[len(storyKey().FindString(story.key)):], "-", " "))
		if item.Title == "" {
			item.Title = story.key
		}
		item.Body = "Implement story " + story.key + " as the epics describe it."
		if title, body, ok := story.described(lines); ok {
			item.Title, item.Body = title, strings.TrimSpace("Implement story "+story.key+". The epics may say more of it.\n\n"+body)
		}
		if item.State == plan.Manual || item.State == plan.Skipped {
			left = append(left, story.String())
		}
		p.Items = append(p.Items, item)
	}
	for action := range s.Root().Get("action_items").Elements() {
		if (story{status: action.Get("status")}).state() == plan.Open {
			actions = append(actions, fmt.Sprintf("%q (line %d)", text.OneLine(action.Get("action").Text(), 60), action.Line()))
		}
	}
	p.Omit(0, left, "to run a story, set it to ready-for-dev")
	p.Omit(0, actions, "an action item is not a story: if it is work, add a story for it")
	if slices.ContainsFunc(p.Items, func(item plan.Item) bool { return item.State == plan.Open }) {
		p.Warnf(0, "no story is ready with a file of its tasks, so each is one item: to run a story task by task, have BMAD create it")
	}
	p.AddContext(workdir, documents...)
	p.FindPrompt(workdir)
	return p
}

// documents are where BMAD keeps the epics, requirements and architecture, from the folder of the stories.
var documents = []string{"../planning-artifacts/epic*.md", "../planning-artifacts/prd.md", "../planning-artifacts/architecture.md", "../epics.md", "../prd.md", "../architecture.md"}

// Apply implements plan.Format.
func (Sprint) Apply(data []byte, edits ...plan.Edit) ([]byte, error) {
	s, err := readSprint(data)
	if err != nil {
		return nil, fmt.Errorf("edit the plan: %w", err)
	}
	if item, ok := plan.Addition(edits); ok {
		return s.add(item)
	}
	for i, done := range plan.Flips(edits) {
		if i < 0 || i >= len(s.stories) {
			return nil, fmt.Errorf("edit the plan: it has no item %d", i+1)
		}
		if story := s.stories[i]; done != (story.state() == plan.Done) {
			story.status.Replace(map[bool]string{true: `"done"`, false: `"backlog"`}[done])
		}
	}
	return s.Bytes()
}
