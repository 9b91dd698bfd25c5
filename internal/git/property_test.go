package git

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// names are few, so that paths meet. They sort differently as files and as folders.
var names = []string{"a", "a.b", "a0", "b c"}

func somePath(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(names), 1, 2).Draw(t, "path"), "/")
}

func (f fixture) someChanges(t *rapid.T, most int) []Change {
	changes := make([]Change, rapid.IntRange(0, most).Draw(t, "count"))
	for i := range changes {
		changes[i].Path = somePath(t)
		if mode := rapid.SampledFrom([]Mode{Regular, 0, Regular, Executable, Symlink}).Draw(t, "mode"); mode != 0 {
			content := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"x", "y"}), 2, 2).Draw(t, "lines"), "\n1\n2\n3\n")
			changes[i].New = Entry{mode, f.blob(content).ID}
		}
	}
	return changes
}

// someChild edits a tree, and may delete a file that is really there.
func (f fixture) someChild(t *rapid.T, base ID) ID {
	changes := f.someChanges(t, 3)
	if files := must(f.repo.Diff(t.Context(), "", base)); len(files) > 0 && rapid.Bool().Draw(t, "delete") {
		changes = append(changes, Change{Path: rapid.SampledFrom(files).Draw(t, "file").Path})
	}
	return must(f.repo.Edit(t.Context(), base, changes...))
}

func TestEditAndDiffAgreeWithGit(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		f := newFixture(t, "--object-format="+format)
		rapid.Check(t, func(t *rapid.T) {
			base := must(f.repo.Edit(t.Context(), "", f.someChanges(t, 8)...))
			changes := f.someChanges(t, 8)
			edited := must(f.repo.Edit(t.Context(), base, changes...))

			f.Git("read-tree", string(base))
			must(f.Try(indexInfo(f, changes), "update-index", "--index-info"))
			same(t, string(edited), f.Git("write-tree"))

			var raw []string
			diff := must(f.repo.Diff(t.Context(), base, edited))
			for _, c := range diff {
				raw = append(raw, fmt.Sprintf("%06o %06o %s %s %s", c.Old.Mode, c.New.Mode, f.orZero(c.Old.ID), f.orZero(c.New.ID), c.Path))
				if !c.New.IsZero() {
					same(t, must(f.repo.Lookup(t.Context(), edited, c.Path)), c.New)
				}
			}
			var want []string
			for line := range strings.Lines(f.Git("diff-tree", "-r", string(base), string(edited))) {
				fields, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
				want = append(want, fields[1:len(fields)-1]+path)
			}
			same(t, raw, want)
			same(t, must(f.repo.Edit(t.Context(), base, diff...)), edited)
		})
	}
}

func (f fixture) orZero(id ID) ID {
	if id == "" {
		return f.repo.zeroID()
	}
	return id
}

// indexInfo spells changes for update-index, which deletes a folder only file by file.
func indexInfo(f fixture, changes []Change) string {
	var lines strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&lines, "%o %s\t%s\n", c.New.Mode, f.orZero(c.New.ID), c.Path)
		for _, name := range names {
			if c.New.IsZero() {
				fmt.Fprintf(&lines, "0 %s\t%s/%s\n", f.orZero(""), c.Path, name)
			}
		}
	}
	return lines.String()
}

func TestMergeAgreesWithGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		base := must(f.repo.Edit(t.Context(), "", f.someChanges(t, 8)...))
		ours, theirs := f.someChild(t, base), f.someChild(t, base)
		tree, conflicts, err := f.repo.Merge(t.Context(), base, ours, theirs)
		succeed(t, err)

		root := must(f.repo.Scratch(t.Context(), base, "", "root"))
		out, err := f.Try("", "-c", "merge.directoryRenames=false", "merge-tree", "--name-only", "--no-messages",
			string(must(f.repo.Scratch(t.Context(), ours, root, "left"))), string(must(f.repo.Scratch(t.Context(), theirs, root, "right"))))
		want := strings.Split(out, "\n")
		same(t, len(conflicts), len(want)-1)
		if err == nil {
			same(t, string(tree), want[0])
		}
	})
}

func TestAdvanceNeverLosesAByte(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	rapid.Check(t, func(t *rapid.T) {
		base := must(f.repo.Edit(t.Context(), "", f.someChanges(t, 8)...))
		from := must(f.repo.Scratch(t.Context(), base, "", "from"))
		next := f.someChild(t, base)
		to := must(f.repo.Scratch(t.Context(), next, from, "to"))
		f.Git("reset", "--hard", string(from))
		f.Git("clean", "-fdx")
		f.Write(".git/info/exclude", rapid.SampledFrom([]string{"", "*"}).Draw(t, "ignored"))

		changes := must(f.repo.Diff(t.Context(), base, next))
		actions := rapid.SliceOfN(rapid.SampledFrom([]string{"write", "stage", "match", "untrack"}), 0, 3).Draw(t, "actions")
		for i, action := range actions {
			c := Change{Path: somePath(t)}
			if len(changes) > 0 && rapid.Bool().Draw(t, "changed path") {
				c = rapid.SampledFrom(changes).Draw(t, "change")
			}
			mine := f.blob(fmt.Sprint("mine", i))
			switch action {
			case "write":
				f.put(c.Path, mine)
			case "match":
				f.put(c.Path, c.New)
			case "stage":
				succeed(t, f.repo.stage(t.Context(), []Change{{Path: c.Path, New: mine}}))
			case "untrack":
				succeed(t, f.repo.stage(t.Context(), []Change{{Path: c.Path}}))
			}
		}

		files, index := f.files(), must(f.repo.readIndex(t.Context())).entries
		err := f.repo.Advance(t.Context(), "main", from, to)
		if isBlocked(err) && len(actions) > 0 {
			same(t, f.files(), files)
			same(t, must(f.repo.readIndex(t.Context())).entries, index)
			same(t, must(f.repo.Resolve(t.Context(), "main")), from)
			return
		}
		succeed(t, err)
		same(t, must(f.repo.Resolve(t.Context(), "main")), to)
		filesNow, indexNow := f.files(), must(f.repo.readIndex(t.Context())).entries
		for path, content := range files {
			if strings.HasPrefix(content, "mine") {
				same(t, filesNow[path], content)
			}
		}
		for path, e := range index {
			if e != indexNow[path] && strings.HasPrefix(string(must(f.repo.Read(t.Context(), e.ID))), "mine") {
				kept := slices.Collect(maps.Values(must(f.repo.Refs(t.Context(), "refs/ralph/recovery/"))))
				same(t, slices.ContainsFunc(kept, func(id ID) bool { return must(f.repo.Resolve(t.Context(), string(id)+":"+path)) == e.ID }), true)
			}
		}
		for _, c := range changes {
			same(t, indexNow[c.Path], c.New)
		}
		if len(actions) == 0 {
			same(t, f.Git("status", "--porcelain", "--ignored"), "")
		}
	})
}

// put writes e into the checkout, over whatever is in its way.
func (f fixture) put(path string, e Entry) {
	if above := f.repo.fileAbove(path); above != "" {
		succeed(f.T, os.Remove(f.Path(above)))
	}
	succeed(f.T, os.RemoveAll(f.Path(path)))
	succeed(f.T, f.repo.Restore(context.Background(), path, e))
}
