package git

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

func TestObjectsRoundTripSideBySide(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Git("config", "core.autocrlf", "true")
	var wg sync.WaitGroup
	for _, content := range []string{"", "a\r\nb", "\x00\n", strings.Repeat("big", 100_000)} {
		wg.Go(func() {
			e := must(f.repo.Lookup(t.Context(), f.tree("", "dir/a", content), "dir/a"))
			if got := string(must(f.repo.Read(t.Context(), e.ID))); got != content || must(f.repo.Size(t.Context(), e.ID)) != int64(len(content)) {
				t.Errorf("read %.20q, want %.20q", got, content)
			}
		})
	}
	wg.Wait()
	_, err := f.repo.Read(t.Context(), f.repo.zeroID())
	failsWith(t, err, "not in the repository")
	same(t, strings.Contains(f.Git("count-objects", "-v"), "\ngarbage: 0"), true)
	f.Git("fsck", "--strict")
}

func TestResolveIsFresh(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, rev := range []string{"HEAD", "no such thing", "HEAD\ninfo HEAD", ""} {
		same(t, must(f.repo.Resolve(t.Context(), rev)), "")
	}
	for i := range 3 {
		id := f.commit("a", fmt.Sprint(i))
		f.Git("pack-refs", "--all")
		f.Git("repack", "-ad")
		same(t, must(f.repo.Resolve(t.Context(), "main^{commit}")), id)
	}
}

func TestReplaceRefsAreNotFollowed(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first, second := f.commit("a", "real"), f.commit("b", "2")
	blob := f.blob("real").ID
	f.Git("config", "core.useReplaceRefs", "true")
	f.Git("replace", string(blob), string(f.blob("fake").ID))
	f.Git("replace", "--graft", string(second))
	succeed(t, f.repo.Close())
	same(t, string(must(f.repo.Read(t.Context(), blob))), "real")
	same(t, must(f.repo.IsAncestor(t.Context(), first, second)), true)
}

func TestDeadCoprocessIsNamedAndRestarted(t *testing.T) {
	f := newFixture(t)
	id := f.commit("a", "1")
	shimGit(t, `[ -e "$GIT_DIR/died" ] && exec "$git" "$@"; : >"$GIT_DIR/died"; read -r request; echo out of memory >&2; kill -9 $$`)
	_, err := f.repo.Resolve(t.Context(), "HEAD")
	failsWith(t, err, "git cat-file: out of memory")
	same(t, must(f.repo.Resolve(t.Context(), "HEAD")), id)
}

func TestFailedWriteIsNamedAndCanBeRepeated(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	want := must(f.Try("x", "hash-object", "--stdin"))
	obstacle := ".git/objects/" + want[:2]
	f.Write(obstacle, "")
	_, err := f.repo.WriteBlob(t.Context(), []byte("x"))
	failsWith(t, err, "write a blob: open "+f.Path(obstacle))
	succeed(t, os.Remove(f.Path(obstacle)))
	same(t, string(f.blob("x").ID), want)
}

func TestEditRefusesWhatGitCouldNotCheckOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	e := f.blob("x")
	for _, c := range []Change{
		{Path: "", New: e}, {Path: "../a", New: e}, {Path: "/a", New: e}, {Path: "a/.GIT/config", New: e},
		{Path: "a", New: Entry{Dir, e.ID}}, {Path: "a", New: Entry{0o644, e.ID}}, {Path: "a", New: Entry{Regular, f.repo.zeroID()}},
	} {
		_, err := f.repo.Edit(t.Context(), "", c)
		failsWith(t, err, "edit ")
	}
}

func TestMergeOfPathsThatMeet(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	const text = "1\n2\n3\n4\n5\n"
	base := f.tree("", "a", text)
	merge := func(ours, theirs ID) (ID, []string) {
		tree, conflicts, err := f.repo.Merge(t.Context(), base, ours, theirs)
		succeed(t, err)
		return tree, conflicts
	}
	tree, conflicts := merge(f.tree("", "renamed", "0\n"+text), f.tree("", "a", text+"6\n"))
	same(t, []any{tree, len(conflicts)}, []any{f.tree("", "renamed", "0\n"+text+"6\n"), 0})

	tree, conflicts = merge(f.tree(base, "new\nline", "ours\n"), f.tree(base, "new\nline", "theirs\n"))
	same(t, conflicts, []string{"new\nline"})
	same(t, strings.Contains(string(must(fs.ReadFile(f.repo.FS(t.Context(), tree), "new\nline"))), "ours\n=======\ntheirs\n"), true)

	file, folder := f.tree(base, "x", "file"), f.tree(base, "x/y", "folder")
	_, conflicts = merge(file, folder)
	_, reversed := merge(folder, file)
	same(t, []int{len(conflicts), len(reversed)}, []int{1, 1})
}

func TestPatchIsPlainAndBounded(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Write(".gitattributes", "* diff=x\n")
	f.Git("config", "diff.x.textconv", "false")
	f.Git("config", "diff.external", "false")
	tree := f.tree("", "é", strings.Repeat("line\n", 1000))
	whole := must(f.repo.Patch(t.Context(), "", tree, 1<<20))
	same(t, strings.HasPrefix(whole, " é | 1000 +"), true)
	same(t, strings.Count(whole, "+line\n"), 1000)
	same(t, must(f.repo.Patch(t.Context(), "", tree, len(whole))), whole)
	cut := must(f.repo.Patch(t.Context(), "", tree, 500))
	same(t, len(cut) <= 500 && strings.HasSuffix(cut, "+line\n[the rest of the diff is left out]\n"), true)
}

func TestFSFollowsLinksOnlyInsideTheTree(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	link := func(path, target string) Change { return Change{Path: path, New: Entry{Symlink, f.blob(target).ID}} }
	tree := must(f.repo.Edit(t.Context(), f.tree("", "a/b/c", "c", "a.b", "text"), link("a/up", "../a.b")))
	succeed(t, fstest.TestFS(f.repo.FS(t.Context(), tree), "a/b/c", "a.b", "a/up"))
	succeed(t, fstest.TestFS(f.repo.FS(t.Context(), "")))

	fsys := f.repo.FS(t.Context(), must(f.repo.Edit(t.Context(), tree, link("deep", "a/b/"), link("via", "deep/../up"), link("loop", "loop"), link("out", "../a.b"), link("abs", "/a.b"))))
	same(t, string(must(fs.ReadFile(fsys, "deep/c")))+string(must(fs.ReadFile(fsys, "via"))), "ctext")
	for _, name := range []string{"loop", "out", "abs", "a.b/x", "none"} {
		_, err := fs.Stat(fsys, name)
		same(t, errors.Is(err, fs.ErrNotExist), true)
	}
}

func TestTreeCacheIsBounded(t *testing.T) {
	t.Parallel()
	var cache treeCache
	for i := range 100 {
		cache.put(ID(fmt.Sprint(i)), tree{}, treeCacheSize/4)
	}
	_, newest := cache.get("99")
	same(t, newest && len(cache.young)+len(cache.old) <= 8, true)
}

// BenchmarkLanding measures what landing one file costs, with all files in one folder.
func BenchmarkLanding(b *testing.B) {
	for _, size := range []int{50, 20_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := newFixture(b)
			files, e := make([]Change, size), f.blob("old")
			for i := range files {
				files[i] = Change{Path: fmt.Sprintf("file-%d.txt", i), New: e}
			}
			tree := must(f.repo.Edit(b.Context(), "", files...))
			tip := must(f.repo.Commit(b.Context(), tree, "", "first"))
			succeed(b, f.repo.Advance(b.Context(), "main", "", tip))
			for i := 0; b.Loop(); i++ {
				tree = f.tree(tree, fmt.Sprint("item-", i), fmt.Sprint(i))
				next := must(f.repo.Commit(b.Context(), tree, tip, "item"))
				succeed(b, f.repo.Advance(b.Context(), "main", tip, next))
				tip = next
			}
		})
	}
}
