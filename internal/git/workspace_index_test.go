package git

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTreeOfAnIndexIsTheOneThatGitWrites(t *testing.T) {
	t.Parallel()
	paths := []string{"a", "a/b", "a/b/c", "a.b", "a-b/c", "ab", "eight/ch", strings.Repeat("long/", 30) + "é"}
	for _, format := range []string{"sha1", "sha256"} {
		f, ctx, random := newFixture(t, "--object-format="+format), t.Context(), rand.New(rand.NewPCG(3, 4))
		w := f.repo.Workspace(t.TempDir(), filepath.Join(t.TempDir(), "index"))
		tree := f.tree("", "a", "0", "z", "0")
		succeed(t, w.Checkout(ctx, "", tree))
		for round := range 12 {
			before := w.CopyIndex(tree)
			var entries []string
			for range 3 {
				mode := []Mode{0, Regular, Regular, Executable, Symlink, Submodule}[random.IntN(6)]
				entries = append(entries, fmt.Sprintf("%o %s\t%s", mode, f.blob(fmt.Sprint(random.IntN(3))).ID, paths[random.IntN(len(paths))]))
			}
			must(w.run(ctx, entries, "update-index", "--add", "--replace", "-z", "--index-info"))
			if round == 11 {
				must(w.run(ctx, nil, "update-index", "--index-version=4"))
			}
			_, quick := fewIndexChanges(before.data, must(os.ReadFile(w.Index)), len(tree)/2)
			same(t, quick, round < 11)
			tree = must(w.Tree(ctx, before))
			same(t, tree, must(w.Tree(ctx, IndexCopy{})))
		}
	}
}
