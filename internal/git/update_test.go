package git

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

// anyTree returns a tree in which files, links and folders compete for a few names, and its files as fixture.files has them.
func (f fixture) anyTree(r *rand.Rand) (ID, map[string]string) {
	ctx, names := f.T.Context(), []string{"a", "a/b", "a/b/c", "a/d", "a-b", "e", "e/f"}
	var changes []Change
	for range 4 {
		entry := f.blob(fmt.Sprint("content", r.IntN(3)))
		entry.Mode = []Mode{Regular, Regular, Executable, Symlink}[r.IntN(4)]
		changes = append(changes, Change{Path: names[r.IntN(len(names))], New: entry})
	}
	tree, files := must(f.repo.Edit(ctx, "", changes...)), map[string]string{}
	for _, c := range must(f.repo.Diff(ctx, "", tree)) {
		files[c.Path] = map[Mode]string{Symlink: "-> "}[c.New.Mode] + string(must(f.repo.Read(ctx, c.New.ID)))
	}
	return tree, files
}

func TestAnUpdateThatIsCutShortAnywhereCanBeFinished(t *testing.T) {
	t.Parallel()
	f, r, ctx := newFixture(t), rand.New(rand.NewPCG(1, 2)), t.Context()
	var from ID
	for range 30 {
		to, want := f.anyTree(r)
		changes := must(f.repo.Diff(ctx, from, to))
		first := must(f.repo.NewUpdate(ctx, changes))
		first.changes = first.changes[:r.IntN(len(first.changes)+1)]
		succeed(t, first.Apply(ctx))
		succeed(t, must(f.repo.NewUpdate(ctx, changes)).Apply(ctx))
		if got := f.files(); !maps.Equal(got, want) {
			t.Fatalf("after %v the files are %v, want %v", changes, got, want)
		}
		same(t, must(f.repo.NewUpdate(ctx, changes)).changes, nil)
		from = to
	}
}

func TestAnUpdateOverwritesNothingOfTheUsers(t *testing.T) {
	t.Parallel()
	for _, mine := range []string{"edited", "removed", "added", "above", "folder/new"} {
		t.Run(mine, func(t *testing.T) {
			t.Parallel()
			f, ctx := newFixture(t), t.Context()
			start := []string{"edited", "old", "removed", "old", "folder/old", "old"}
			f.Write(start...)
			from := f.tree("", start...)
			changes := must(f.repo.Diff(ctx, from, f.tree(from, "edited", "new", "removed", gone, "added", "new", "above/new", "new", "folder", "new")))
			u := must(f.repo.NewUpdate(ctx, changes))
			f.Write(mine, "my own")
			if _, err := f.repo.NewUpdate(ctx, changes); !isBlocked(err) {
				t.Errorf("got %v, want it blocked", err)
			}
			if u.Apply(ctx) == nil {
				t.Error("an update that was made before the edit went through")
			}
			same(t, f.Read(mine), "my own")
		})
	}
}
