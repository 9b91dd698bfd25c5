package backlog

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"ralph/internal/format/jsonedit"
	"ralph/internal/format/markdown"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// add returns the file of a new task, by its path. Name and encoding follow the last task's. It has no priority, so it runs last.
func add(workdir fs.FS, dir string, tasks []task, c columns, item plan.AddItem) (map[string][]byte, error) {
	model, highest := "task-0 - Title.md", 0
	for _, name := range append(putAway(workdir, dir), Files(workdir, dir)...) {
		top, _, _ := strings.Cut(fileNumber(name), ".")
		n, _ := strconv.Atoi(top) // task 0 has no digit left
		model, highest = path.Base(name), max(highest, n)
	}
	old := fileName().FindStringSubmatch(model)[1]
	prefix := old[:strings.LastIndexByte(old, '-')+1]
	digits, _, _ := strings.Cut(old[len(prefix):], ".")
	name := fmt.Sprintf("%s%0*d", prefix, len(digits), highest+1)
	id := name
	if len(tasks) > 0 && strings.HasPrefix(tasks[len(tasks)-1].get("id"), strings.ToUpper(prefix)) {
		id = strings.ToUpper(id)
	}
	switch slug, rest := cmp.Or(text.Slug(item.Title), "Task"), model[len(old):]; {
	case strings.HasPrefix(rest, " "):
		name += " - " + slug
	case strings.HasPrefix(rest, "-"):
		name += "-" + strings.ToLower(slug)
	}
	content := fmt.Sprintf("---\nid: %s\ntitle: %s\nstatus: %s\nassignee: []\ncreated_date: '%s'\nlabels: []\ndependencies: []\n---\n",
		id, jsonedit.QuoteYAML(item.Title), jsonedit.QuoteYAML(c.open), time.Now().UTC().Format("2006-01-02 15:04"))
	if item.Body != "" {
		content += "\n## Description\n\n" + markdown.Inert(item.Body) + "\n"
	}
	saved, _ := fs.ReadFile(workdir, path.Join(dir, model)) // with none, the file is plain UTF-8
	file, err := text.Decode(saved)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", model, err)
	}
	data, err := file.Encode([]byte(strings.ReplaceAll(content, "\n", file.Newline())))
	return map[string][]byte{path.Join(dir, name+".md"): data}, err
}
