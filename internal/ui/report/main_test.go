package report

import (
	"testing"
	"time"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/ui/uitest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func openRepo(tb testing.TB, dir string) *git.Repo {
	tb.Helper()
	repo, err := git.Open(tb.Context(), dir)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = repo.Close() })
	return repo
}

// trees returns a repository with two trees: the files before, and with those after written over them.
func trees(t *testing.T, before, after []string) (*git.Repo, git.Span) {
	t.Helper()
	checkout := gittest.New(t)
	tree := func(files []string) git.ID {
		checkout.Write(files...)
		checkout.Git("add", "--all")
		return git.ID(checkout.Git("write-tree"))
	}
	span := git.Span{From: tree(before), To: tree(after)}
	return openRepo(t, checkout.Dir), span
}

// shop returns a run in its middle, whose first item has a real diff.
func shop(t *testing.T) (*uitest.Run, *git.Repo) {
	t.Helper()
	const head = "package cart\n\n// Load returns the cart of a session.\nfunc (s *Store) Load(session string) (*Cart, error) {\n"
	repo, span := trees(t,
		[]string{"cart/store.go", head + "\treturn &Cart{}, nil\n}\n"},
		[]string{"cart/store.go", head + "\tif cart, ok := s.carts[session]; ok {\n\t\treturn cart, nil\n\t}\n\treturn s.restore(session)\n}\n"})
	run := uitest.New(t, time.Now().Add(-uitest.ShopTakes))
	run.Shop(span.From, span.To)
	return run, repo
}
