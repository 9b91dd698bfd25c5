package git

import (
	"os"
	"slices"
	"testing"
)

func TestDirtyIgnoredAndExcludeTakeOddNamesLiterally(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("a", "1", "moved", "1")
	f.Git("config", "status.showUntrackedFiles", "no")
	f.Git("mv", "moved", "there")
	f.Write("dir/new", "1", ".git/info/exclude", "/a")
	others := []string{"dir/new", "moved", "there"}
	for _, name := range oddNames {
		f.Write(name, "1")
	}
	f.leaveLock(".git/index.lock")
	same(t, must(f.repo.Dirty(t.Context())), slices.Sorted(slices.Values(slices.Concat(others, oddNames))))
	same(t, must(f.repo.Ignored(t.Context(), oddNames...)), nil)
	for _, name := range oddNames {
		succeed(t, f.repo.Exclude(name))
	}
	once := f.Read(".git/info/exclude")
	succeed(t, f.repo.Exclude(oddNames[0]))
	same(t, f.Read(".git/info/exclude"), once)
	same(t, must(f.repo.Dirty(t.Context())), others)
	same(t, must(f.repo.Ignored(t.Context(), slices.Concat(others, oddNames, []string{"a"})...)), oddNames)
}

func TestHashFileAgreesWithGitAdd(t *testing.T) {
	t.Parallel()
	for _, fileMode := range []string{"true", "false"} {
		f := newFixture(t)
		f.commit("old crlf", "a\r\n", "script", "#!/bin/sh")
		f.Git("config", "core.fileMode", fileMode)
		f.Git("config", "core.autocrlf", "true")
		f.Git("config", "filter.loud.clean", "tr A-Z a-z")
		f.Write(".gitattributes", "loud filter=loud\n", "old crlf", "b\r\n", "new\ncrlf", "b\r\n", "loud", "LOUD", "tool", "#!/bin/sh", "empty", "")
		succeed(t, os.Chmod(f.Path("script"), 0o644))
		succeed(t, os.Symlink("loud", f.Path("link")))
		got := map[string]Entry{}
		for path := range f.files() {
			got[path] = must(f.repo.HashFile(t.Context(), path))
		}
		f.Git("add", "--all")
		same(t, got, must(f.repo.readIndex(t.Context())).entries)
		same(t, must(f.repo.HashFile(t.Context(), "loud/missing")), Entry{})
	}
}

func TestRestoreWritesAsCheckoutDoes(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.commit("private", "1", "drop", "1")
	f.Git("config", "core.autocrlf", "true")
	succeed(t, os.Chmod(f.Path("private"), 0o600))
	index := f.Git("ls-files", "--stage")
	text := f.blob("a\n")
	for path, e := range map[string]Entry{"private": text, "dir/tool": {Executable, text.ID}, "link": {Symlink, f.blob("dir").ID}, "drop": {}, "never": {}} {
		succeed(t, f.repo.Restore(t.Context(), path, e))
		same(t, must(f.repo.HashFile(t.Context(), path)), e)
	}
	failsWith(t, f.repo.Restore(t.Context(), "link/x", text), "link is not a folder")
	failsWith(t, f.repo.Restore(t.Context(), "../x", text), "not a path inside")
	same(t, f.files(), map[string]string{"private": "a\r\n", "dir/tool": "a\r\n", "link": "-> dir"})
	same(t, must(os.Stat(f.Path("private"))).Mode().Perm(), 0o600)
	same(t, f.Git("ls-files", "--stage"), index)
}
