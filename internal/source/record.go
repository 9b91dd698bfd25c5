package source

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// An Update is what to record in the plan files. It names items by key and a
// check by its content, so it holds whatever the owner has moved meanwhile.
type Update struct {
	States   map[string]plan.State
	Notes    map[string]string
	Failures []journal.Lesson // each counts an attempt, and gets a progress entry
	Checks   []plan.Check     // each as it is to be
	Why      string           // of an item that is reopened or blocked with no note
	Status   *plan.SetStatus
	Entry    string // for the progress file
	Add      *plan.AddItem
}

// Record returns tree, whose plan is p, with the update made.
func (s *Source) Record(ctx context.Context, tree git.ID, p *plan.Plan, u Update) (_ git.ID, err error) {
	if edits := u.edits(p); len(edits) > 0 {
		if tree, err = s.apply(ctx, tree, edits); err != nil {
			return "", err
		}
	}
	if u.Add != nil {
		if tree, err = s.addItem(ctx, tree, *u.Add); err != nil {
			return "", err
		}
	}
	if entries := u.entries(p); len(entries) > 0 {
		return s.rewrite(ctx, tree, p.Files.Progress, func(data []byte) ([]byte, error) { return appendEntries(data, entries) })
	}
	return tree, nil
}

func (s *Source) apply(ctx context.Context, tree git.ID, edits []plan.Edit) (git.ID, error) {
	several, ok := s.format.(plan.MultiFile)
	if !ok {
		return s.rewrite(ctx, tree, s.path, func(data []byte) ([]byte, error) { return s.format.Apply(data, edits...) })
	}
	workdir, err := s.workdir(ctx, tree)
	if err != nil {
		return "", err
	}
	changed, err := several.ApplyAll(s.path, workdir, edits...)
	if err != nil {
		return "", fmt.Errorf("update %s: %w", s.path, err)
	}
	return s.checkout.Write(ctx, tree, changed)
}

// addItem returns tree with an item added to its plan. A plan that cannot take it is a usage error.
func (s *Source) addItem(ctx context.Context, tree git.ID, item plan.AddItem) (git.ID, error) {
	if s.path == "" {
		return "", usage.Errorf("a loop has no plan to add an item to: `ralph steer` tells its agents of more work")
	}
	data, err := s.read(ctx, tree, s.path)
	workdir, dirErr := s.workdir(ctx, tree)
	if err = cmp.Or(err, dirErr); err != nil {
		return "", err
	}
	changed, _, _, err := plan.Add(s.format, s.format.Parse(s.path, data, workdir), workdir, data, item)
	if err != nil {
		return "", usage.Wrap(err)
	}
	// In a plan that is a folder, the item is a new file.
	if err := s.add(ctx, s.named(File{Written: true}, slices.Collect(maps.Keys(changed))...)); err != nil {
		return "", err
	}
	return s.checkout.Write(ctx, tree, changed)
}

// edits gives the update in a format's terms, which are positions in p.
func (u Update) edits(p *plan.Plan) (edits []plan.Edit) {
	failed := map[string]int{}
	for _, lesson := range u.Failures {
		failed[lesson.Key]++
	}
	for i, it := range p.Items {
		if n := failed[it.Key]; n > 0 {
			edits = append(edits, plan.SetAttempts{Item: i, Attempts: it.Attempts + n})
		}
		if state, ok := u.States[it.Key]; ok && state != it.State {
			edits = append(edits, plan.SetState{Item: i, State: state})
		}
		if notes, ok := u.Notes[it.Key]; ok {
			edits = append(edits, plan.SetNotes{Item: i, Notes: notes})
		}
	}
	for _, want := range u.Checks {
		for i, c := range p.Checks {
			if c.Done != want.Done && c.Text == want.Text && slices.Equal(c.Commands, want.Commands) {
				edits = append(edits, plan.SetCheck{Check: i, Done: want.Done})
			}
		}
	}
	if u.Status != nil && u.Status.Phase != "" {
		edits = append(edits, *u.Status)
	}
	return edits
}

func (u Update) entries(p *plan.Plan) (entries []string) {
	for _, lesson := range u.Failures {
		if i := slices.IndexFunc(p.Items, func(it plan.Item) bool { return it.Key == lesson.Key }); i >= 0 {
			entries = append(entries, Heading(lesson.Time, p.Items[i])+"Not landed: "+text.OneLine(lesson.Text, 600)+Quoted(lesson.Notes))
		}
	}
	if u.Entry != "" {
		entries = append(entries, u.Entry)
	}
	return entries
}

// Heading returns the first line of a progress entry about an item.
func Heading(at time.Time, it plan.Item) string {
	return fmt.Sprintf("## %s - %s: %s\n", at.UTC().Format(time.RFC3339), text.OneLine(it.ID, 60), text.OneLine(it.Title, 120))
}

// Quoted sets the notes of a failed attempt apart from those of verified work.
func Quoted(notes string) string {
	if notes == "" {
		return ""
	}
	return "\nThat attempt noted:\n> " + strings.ReplaceAll(notes, "\n", "\n> ")
}

// rewrite changes one file of the workdir in tree. A plan may have no such file.
func (s *Source) rewrite(ctx context.Context, tree git.ID, name string, change func([]byte) ([]byte, error)) (git.ID, error) {
	if name == "" {
		return tree, nil
	}
	data, err := s.read(ctx, tree, name)
	if err != nil {
		return "", err
	}
	if data, err = change(data); err != nil {
		return "", fmt.Errorf("update %s: %w", name, err)
	}
	return s.checkout.Write(ctx, tree, map[string][]byte{name: data})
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
