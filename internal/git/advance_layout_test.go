package git

import (
	"testing"

	"ralph/internal/git/gittest"
)

func TestAdvanceAnUnbornBranch(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		f := newFixture(t, "--object-format="+format)
		to := f.child("", "plan", "item", "code", "item")
		f.Write("plan", "mine")
		f.refuses("", to, "plan")
		f.Write("plan", "item", "notes", "mine")
		f.advances("", to, "?? notes")
		succeed(t, f.repo.Unwind(t.Context(), "main", to, ""))
		same(t, f.Git("status", "--porcelain", "--branch"), "## No commits yet on main\n?? code\n?? notes\n?? plan")
	}
}

func TestAdvanceABranchThatIsNotCheckedOut(t *testing.T) {
	f, from, to := scene(t)
	f.Git("switch", "--create", "other")
	before := f.files()
	f.advances(from, to, "")
	same(t, f.Git("rev-parse", "HEAD"), string(from))
	same(t, f.files(), before)
}

func TestAdvanceFollowsTheBranchIntoALinkedWorktree(t *testing.T) {
	f, from, to := scene(t)
	linked := gittest.Folder(t)
	f.Git("switch", "--detach")
	f.Git("worktree", "add", linked.Dir, "main")
	linked.Write("edit", "mine")
	f.refuses(from, to, "edit")
	linked.Write("edit", "old")
	f.advances(from, to, "")
	same(t, linked.Git("status", "--porcelain"), "")
	same(t, f.Read("edit"), "old")
	l := openFixture(linked)
	l.advances(to, l.child(to, "more", "item"), "")
}

func TestAdvanceConvertsAsTheUsersGitDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Git("config", "core.autocrlf", "true")
	f.Git("config", "filter.loud.clean", "tr A-Z a-z")
	f.Git("config", "filter.loud.smudge", "tr a-z A-Z")
	from := f.commit(".gitattributes", "*.loud filter=loud -text\n", "plan", "one\r\n", "a.loud", "ONE", "resaved", "one\r\n")
	f.Write("plan", "two\r\n", "a.loud", "TWO", "resaved", "one\n")
	f.advances(from, f.child(from, "plan", "two\n", "a.loud", "two", "b.loud", "new", "resaved", "two\n"), "")
	same(t, f.Read("b.loud")+f.Read("resaved"), "NEWtwo\r\n")
}

func TestAdvanceKeepsACheckoutSparse(t *testing.T) {
	t.Parallel()
	for _, index := range []string{"--sparse-index", "--no-sparse-index"} {
		f := newFixture(t)
		from := f.commit("in/a", "old", "out/a", "old")
		f.Git("sparse-checkout", "set", index, "in")
		to := f.child(from, "in/a", "item", "out/a", "item", "out/b", "item")
		f.advances(from, to, "")
		f.Write("in/a", "plan")
		f.advances(to, f.child(to, "in/a", "plan", "out/a", "again", "out/b", gone), "")
		same(t, f.files(), map[string]string{"in/a": "plan"})
	}
}

func TestAdvanceInAShallowClone(t *testing.T) {
	t.Parallel()
	origin, clone := newFixture(t), gittest.Folder(t)
	origin.commit("a", "1")
	from := origin.commit("a", "2")
	clone.Git("clone", "--depth=1", "file://"+origin.Dir, ".")
	f := openFixture(clone)
	to := f.child(from, "a", "3")
	f.advances(from, to, "")
	same(t, len(must(f.repo.Log(t.Context(), "main"))), 2)
	same(t, must(f.repo.IsAncestor(t.Context(), to, from)), false)
}

func TestAdvanceLeavesASubmodulesFilesAlone(t *testing.T) {
	t.Parallel()
	f, lib := newFixture(t), newFixture(t)
	old := lib.commit("a", "1")
	lib.commit("a", "2")
	f.Git("-c", "protocol.file.allow=always", "submodule", "add", lib.Dir, "lib")
	f.Git("config", "submodule.recurse", "true")
	from := f.commit()
	f.Write("lib/a", "mine")
	f.refuses(from, f.child(from, "lib", "a file"), "lib/a")
	tree := must(f.repo.Edit(t.Context(), must(f.repo.commitsTree(t.Context(), from)), Change{Path: "lib", New: Entry{Submodule, old}}))
	f.advances(from, must(f.repo.Scratch(t.Context(), tree, from, "item")), " M lib")
	same(t, f.Read("lib/a"), "mine")
}

var oddNames = []string{"with space", "new\nline", "*", "[a]", ":(top)x", "-rf", `q"\`, "tab\t", "é"}

func TestAdvanceTakesOddNamesLiterally(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	from := f.commit("a", "old")
	f.Write("a", "mine")
	for _, name := range oddNames {
		to := f.child(from, name, "item")
		f.Write(name, "mine")
		f.refuses(from, to, name)
		f.Write(name, "item")
		f.advances(from, to, " M a")
		from = to
	}
}
