package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// kinds holds the kind of object that each mode points at. A submodule's lies in another repository.
var kinds = map[Mode]string{Regular: "blob", Executable: "blob", Symlink: "blob", Dir: "tree"}

// Edit returns tree with each change's Path set to its New, in the order given.
// A file takes the place of a folder of its name, and a folder that of a file.
// Folders left empty go. "" is the empty tree.
func (r *Repo) Edit(ctx context.Context, tree ID, changes ...Change) (ID, error) {
	for _, c := range changes {
		if err := r.checkChange(ctx, c); err != nil {
			return "", fmt.Errorf("edit %q: %w", c.Path, err)
		}
	}
	id, err := r.edit(ctx, tree, changes)
	if err == nil && id == "" {
		return r.write(ctx, "tree", nil)
	}
	return id, err
}

func (r *Repo) checkChange(ctx context.Context, c Change) error {
	if c.New.IsZero() {
		return nil
	}
	if err := checkPath(c.Path); err != nil {
		return err
	}
	kind := kinds[c.New.Mode]
	if !r.isID(c.New.ID) || kind == "" && c.New.Mode != Submodule {
		return fmt.Errorf("%o %q is not a tree entry", c.New.Mode, c.New.ID)
	}
	if kind == "" {
		return nil
	}
	_, err := r.object(ctx, askInfo, kind, c.New.ID)
	return err
}

// checkPath refuses a path that git would never check out.
func checkPath(path string) error {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") || strings.Contains(name, "\x00") {
			return fmt.Errorf("%q is not a path inside the repository", path)
		}
	}
	return nil
}

// edit applies changes to one folder. It returns "" if nothing is left there.
func (r *Repo) edit(ctx context.Context, id ID, changes []Change) (ID, error) {
	t, err := r.readTree(ctx, id)
	if err != nil {
		return "", err
	}
	byName := map[string][]Change{}
	for _, c := range changes {
		name, rest, _ := strings.Cut(c.Path, "/")
		byName[name] = append(byName[name], Change{Path: rest, New: c.New})
	}
	dropped := map[int]bool{}
	var added tree
	for name, changes := range byName {
		old, place := t.find(name)
		e, err := r.editEntry(ctx, old, changes)
		if err != nil {
			return "", err
		}
		if e == old {
			continue
		}
		dropped[place] = true
		if !e.IsZero() {
			rec, err := newRecord(name, e)
			if err != nil {
				return "", err
			}
			added = append(added, rec)
		}
	}
	if len(dropped) == 0 && len(t) > 0 {
		return id, nil
	}
	data := t.splice(dropped, added)
	if len(data) == 0 {
		return "", nil
	}
	if id, err = r.write(ctx, "tree", data); err == nil {
		_, err = r.remember(id, data)
	}
	return id, err
}

// editEntry applies changes to one entry. A Path is "" for the entry itself, else it lies below.
func (r *Repo) editEntry(ctx context.Context, e Entry, changes []Change) (Entry, error) {
	below := changes
	for i, c := range changes {
		if c.Path == "" {
			e, below = c.New, changes[i+1:]
		}
	}
	if len(below) == 0 {
		return e, nil
	}
	if e.Mode != Dir {
		if !slices.ContainsFunc(below, func(c Change) bool { return !c.New.IsZero() }) {
			return e, nil // nothing lies below a file to be deleted
		}
		e = Entry{}
	}
	folder, err := r.edit(ctx, e.ID, below)
	if folder == "" {
		return Entry{}, err
	}
	return Entry{Dir, folder}, err
}

// splice returns the stored form of t, without the records at the dropped places and with the added ones.
func (t tree) splice(dropped map[int]bool, added tree) []byte {
	slices.SortFunc(added, func(a, b record) int { return strings.Compare(a.key(), b.key()) })
	size := 0
	for _, rec := range t {
		size += len(rec)
	}
	data := make([]byte, 0, size+64*len(added))
	next := 0
	copyUpTo := func(end int) {
		for ; next < end; next++ {
			if !dropped[next] {
				data = append(data, t[next]...)
			}
		}
	}
	for _, rec := range added {
		copyUpTo(t.search(rec.key()))
		data = append(data, rec...)
	}
	copyUpTo(len(t))
	return data
}
