package jsonplan

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
	"ralph/internal/text"
)

const defaultTag = "master"

// TaskMaster returns the dialect that reads one tag of Task Master's file. The
// tag is in its name, so that a run keeps its tasks when the owner switches tags.
func TaskMaster(tag string) Dialect {
	d := Dialect{
		Name: "taskmaster", tag: cmp.Or(tag, defaultTag), words: vocabulary{statusKey: "status", open: "pending", done: "done"},
		keys: map[string]role{"testStrategy": criteria}, context: []string{"../docs/*[Pp][Rr][Dd]*"},
		read: readTags, follow: followSubtasks,
		blank: `{"id": 0, "title": "-", "description": "", "details": "", "testStrategy": "", "status": "", "dependencies": [], "priority": "low", "subtasks": []}`,
	}
	if d.tag != defaultTag {
		d.Name += ":" + tag
	}
	return d
}

// IsTagged reports whether JSON holds its lists of tasks under tags, and no list besides.
func IsTagged(data []byte) bool {
	f, err := Dialect{}.open(data)
	if err != nil || f.list.rank < len(listKeys) && f.list.node.Exists() {
		return false
	}
	for _, tag := range f.root.Members() {
		if tag.Get("tasks").Kind() != jsonedit.Array {
			return false
		}
	}
	return f.root.Kind() == jsonedit.Object && !isEmpty(f.root)
}

// CurrentTag returns the tag that Task Master is working in, or "", given its folder.
func CurrentTag(dir fs.FS) string {
	settings := func(base string) jsonedit.Node {
		data, _ := fs.ReadFile(dir, base) // Task Master too passes over a file that it cannot read
		if doc, err := jsonedit.Parse(data); err == nil {
			return doc.Root()
		}
		return jsonedit.Node{}
	}
	return cmp.Or(settings("state.json").Get("currentTag").Text(), settings("config.json").Get("global").Get("defaultTag").Text())
}

// readTags names the open work of the other tags, and has a task that depends on subtask 3.2 wait for task 3.
func readTags(f *file, p *plan.Plan) {
	for i := range p.Items {
		item := &p.Items[i]
		for j, id := range item.DependsOn {
			item.DependsOn[j], _, _ = strings.Cut(id, ".")
		}
		item.DependsOn = slices.DeleteFunc(item.DependsOn, func(id string) bool { return id == item.ID })
	}
	var tags []string
	for tag, node := range f.doc.Root().Members() {
		if open := f.unfinished(node.Get("tasks")); node != f.root && len(open) > 0 {
			tags = append(tags, fmt.Sprintf("%s of the tag %q", text.Plural(len(open), "task"), oneLine(tag)))
		}
	}
	p.Omit(0, tags, "only the current tag is: to run another, switch with `task-master tags use TAG`")
}

// followSubtasks finishes the subtasks of a task that is done.
func followSubtasks(f *file, states map[int]plan.State) {
	for i, state := range states {
		for _, subtask := range f.unfinished(f.list.entries[i].node.Get("subtasks")) {
			if state == plan.Done {
				subtask.Set("status", `"done"`)
			}
		}
	}
}
