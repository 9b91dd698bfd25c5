package engine

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
)

// writeBooks returns tree with the edits and the entry in its books, after
// whatever the journal knows that they do not: lessons, and blocked items.
func (e *Engine) writeBooks(tree git.ID, edits []plan.Edit, entry string) (git.ID, error) {
	var pending []plan.Edit
	var entries []string
	failed := map[int]int{}
	for _, lesson := range e.state.Lessons {
		if i, ok := e.index[lesson.Key]; ok {
			it := e.plan.Items[i]
			failed[i]++
			pending = append(pending, plan.SetAttempts{Item: i, Attempts: it.Attempts + failed[i]})
			entries = append(entries, heading(lesson.Time, it)+"Not landed: "+text.OneLine(lesson.Text, 600)+quoted(lesson.Notes))
		}
	}
	for i, it := range e.state.Items {
		if it.State == plan.Blocked && e.plan.Items[i].State == plan.Open {
			pending = append(pending, plan.SetState{Item: i, State: plan.Blocked})
		}
	}
	if entry != "" {
		entries = append(entries, entry)
	}
	edits = append(pending, edits...)
	var err error
	if len(edits) > 0 {
		tree, err = e.rewrite(tree, e.plan.Path, func(data []byte) ([]byte, error) { return e.opts.Format.Apply(data, edits...) })
	}
	if err == nil && len(entries) > 0 {
		tree, err = e.rewrite(tree, e.plan.Files.Progress, func(data []byte) ([]byte, error) { return appendEntries(data, entries) })
	}
	return tree, err
}

// quoted sets the notes of a failed attempt apart from those of verified work.
func quoted(notes string) string {
	if notes == "" {
		return ""
	}
	return "\nThat attempt noted:\n> " + strings.ReplaceAll(notes, "\n", "\n> ")
}

// rewrite changes one file of the workdir in tree. A plan may have no such file.
func (e *Engine) rewrite(tree git.ID, name string, change func([]byte) ([]byte, error)) (git.ID, error) {
	if name == "" {
		return tree, nil
	}
	was, err := e.Repo.Lookup(context.TODO(), tree, e.InRoot(name))
	if err != nil {
		return "", err
	}
	data, err := e.read(tree, name)
	if err != nil {
		return "", err
	}
	if data, err = change(data); err != nil {
		return "", fmt.Errorf("update %s: %w", name, err)
	}
	blob, err := e.Repo.WriteBlob(context.TODO(), data)
	if err != nil {
		return "", err
	}
	return e.Repo.Edit(context.TODO(), tree, git.Change{Path: e.InRoot(name), New: git.Entry{Mode: cmp.Or(was.Mode, git.Regular), ID: blob}})
}

// appendEntries keeps the file's bytes, line ends and encoding, whatever it holds.
func appendEntries(data []byte, entries []string) ([]byte, error) {
	file, undecodable := text.Decode(data)
	added := strings.ReplaceAll(strings.Join(entries, "\n\n"), "\r\n", "\n") + "\n"
	if len(file.Text) > 0 {
		added = "\n" + added
		if !bytes.HasSuffix(file.Text, []byte("\n")) {
			added = "\n" + added
		}
	}
	tail := []byte(strings.ReplaceAll(added, "\n", file.Newline()))
	if undecodable != nil {
		return slices.Concat(data, tail), nil //nolint:nilerr // its bytes stay as they are
	}
	return file.Encode(slices.Concat(file.Text, tail))
}

func heading(at time.Time, it plan.Item) string {
	return fmt.Sprintf("## %s - %s: %s\n", at.UTC().Format(time.RFC3339), text.OneLine(it.ID, 60), text.OneLine(it.Title, 120))
}

// entry is the progress entry of an agent that wrote none.
func (t *task) entry(evidence journal.Evidence, p proof) string {
	entry := heading(time.Now(), t.spec()) + fmt.Sprintf("Done (%s).", evidence)
	if len(p.Green) > 0 {
		entry += " Gates passed: " + text.OneLine(strings.Join(commands(p.Green), "; "), 300)
	}
	return strings.TrimSpace(entry + "\n" + text.Plain(t.Report))
}
