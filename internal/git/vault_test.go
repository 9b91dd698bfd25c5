package git

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestAVaultOutlastsGCForAsLongAsItsRef(t *testing.T) {
	f := newFixture(t)
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	with := func(tree ID, path, content string) ID {
		return must(f.repo.Edit(ctx, tree, Change{Path: path, New: Entry{Regular, must(f.repo.WriteBlob(ctx, []byte(content)))}}))
	}
	public := with("", "dir/open", "open")
	refs := []string{"refs/ralph/long", "refs/ralph/short"}
	for _, ref := range refs {
		succeed(t, f.repo.SetRef(ctx, ref, public))
	}
	// The other vault has the first tree first, and goes early.
	trees := []ID{with(public, "dir/mine", "mine")}
	gone := with(trees[0], "only", "only there")
	succeed(t, VaultOf(f.repo, refs[1]).Add(ctx, gone, public))
	for n := range vaultPacks + 3 {
		trees = append(trees, with(trees[random.IntN(len(trees))], fmt.Sprint("dir/", random.IntN(4)), fmt.Sprint("private ", n)))
		succeed(t, VaultOf(f.repo, refs[0]).Add(ctx, trees[n], public))
	}
	if packs := len(vaultNotes(VaultOf(f.repo, refs[0]).prefix())); packs > 4 {
		t.Errorf("%d packs were left unmerged", packs)
	}
	succeed(t, f.repo.DeleteRef(ctx, refs[1]))
	succeed(t, SweepVaults(ctx, f.repo))
	succeed(t, f.repo.Close())
	f.Git("gc", "--quiet", "--prune=now")

	whole := []string{"rev-list", "--objects", "--quiet"} // fails on a missing object
	for _, tree := range trees[:vaultPacks+3] {
		whole = append(whole, string(tree))
	}
	f.Git(whole...)
	same(t, must(f.repo.Resolve(ctx, string(gone))), ID(""))
}
