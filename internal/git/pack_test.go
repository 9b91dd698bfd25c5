package git

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A packRig drives a packer by hand, so that a test chooses when a pack is made.
type packRig struct {
	fixture
	*Packer
	trees []ID
	notes string
}

func newPackRig(f fixture) *packRig {
	// The clock of a file system may lag, so the user's objects are dated back instead.
	for _, file := range must(filepath.Glob(f.Path(".git/objects/??/*"))) {
		succeed(f.T, os.Chtimes(file, time.Time{}, time.Now().Add(-time.Hour)))
	}
	p := &Packer{repo: f.repo, since: time.Now().Add(-time.Minute)}
	f.repo.packer.Store(p)
	random := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(random)
	return &packRig{fixture: f, Packer: p, notes: fmt.Sprintf("%x", random)}
}

// batch writes versions of a growing file, in trees that no ref reaches, and packs them.
func (r *packRig) batch(base ID, versions int) {
	for range versions {
		r.notes += fmt.Sprintln("entry", len(r.trees))
		r.trees = append(r.trees, r.tree(base, "dir/notes", r.notes))
	}
	succeed(r.T, r.pack(r.T.Context(), r.take(true)))
}

// expectWhole fails unless a new git can read every object of the trees.
func (r *packRig) expectWhole() {
	args := []string{"rev-list", "--objects", "--quiet"}
	for _, tree := range r.trees {
		args = append(args, string(tree))
	}
	r.Git(args...)
	r.Git("fsck", "--strict", "--no-dangling")
}

func (f fixture) objectFiles(pattern string) []string {
	return must(filepath.Glob(f.Path(".git/objects/" + pattern)))
}

func TestPackerStoresDifferencesAndLeavesTheUsersObjects(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		f := newFixture(t, "--object-format="+format)
		base := must(f.repo.commitsTree(t.Context(), f.commit("mine", "1", "dir/too", "2")))
		users := f.objectFiles("??/*")
		r := newPackRig(f)
		for range 6 {
			r.batch(base, 5)
		}
		r.expectWhole()
		same(t, f.objectFiles("??/*"), users)
		packs, size := f.objectFiles("pack/*.pack"), int64(0)
		for _, pack := range packs {
			size += must(os.Stat(pack)).Size()
		}
		if len(packs) > 2 || size > 2*int64(len(r.notes)) {
			t.Errorf("%s: 30 versions of %d bytes take %d packs of %d bytes", format, len(r.notes), len(packs), size)
		}
		same(t, string(must(f.repo.Read(t.Context(), must(f.repo.Lookup(t.Context(), r.trees[0], "dir/notes")).ID))), r.notes[:strings.Index(r.notes, "entry 1")])
	}
}

func TestPackedObjectsOutlastTheUsersGit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("mine", "1")
	r := newPackRig(f)
	for _, command := range []string{"repack -a -d -q", "gc -q --prune=now", "multi-pack-index write", "multi-pack-index verify"} {
		r.batch("", 2)
		f.Git(strings.Fields(command)...)
		r.expectWhole()
	}
}

func TestOnlyADeadPackersPacksAreReleased(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	r := newPackRig(f)
	r.batch("", 1)
	succeed(t, StartPacker(t.Context(), f.repo).Close())
	same(t, len(f.objectFiles("pack/*.keep")), 1)

	f.Write(".git/objects/pack/pack-ralph-dead.keep", "", ".git/objects/pack/pack-users.keep", "")
	succeed(t, r.packs[0].release())
	succeed(t, StartPacker(t.Context(), f.repo).Close())
	same(t, f.objectFiles("pack/*.keep"), []string{f.Path(".git/objects/pack/pack-users.keep")})
	r.expectWhole()
}

func TestAPackThatCannotBeWrittenLosesNothing(t *testing.T) {
	f := newFixture(t)
	r := newPackRig(f)
	r.batch("", 2)
	shimGit(t, `case "$*" in *pack-objects*) "$git" "$@"; kill -9 $$;; esac; exec "$git" "$@"`)
	r.trees = append(r.trees, f.tree("", "late", "1", "dir/late", "2"))
	failsWith(t, r.pack(t.Context(), r.take(true)), "git pack-objects")
	r.expectWhole()
	same(t, len(f.objectFiles("tmp_*")), 0)
}

func TestOnlyALongRunIsPacked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	packer := StartPacker(t.Context(), f.repo)
	f.tree("", "small", "1")
	succeed(t, packer.Close())
	same(t, len(f.objectFiles("pack/*")), 0)

	packer = StartPacker(t.Context(), f.repo)
	f.tree("", "large", strings.Repeat("x", batchBytes))
	last := f.tree("", "small", "2")
	succeed(t, packer.Close())
	same(t, present(f.repo.loosePath(last)), false)
	same(t, f.Git("cat-file", "blob", string(last)+":small"), "2")
	same(t, len(f.objectFiles("pack/*.keep")), 0)
}

func TestLooseObjectsGetTheModesThatGitGives(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "--shared=0660")
	ours, gits := f.repo.loosePath(f.blob("ours").ID), f.repo.loosePath(ID(must(f.Try("git's", "hash-object", "-w", "--stdin"))))
	same(t, must(os.Stat(ours)).Mode(), must(os.Stat(gits)).Mode())
	same(t, must(os.Stat(filepath.Dir(ours))).Mode(), must(os.Stat(filepath.Dir(gits))).Mode())
}
