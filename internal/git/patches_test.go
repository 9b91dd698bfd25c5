package git

import (
	"slices"
	"strings"
	"testing"
)

func TestPatchesAreWhatGitPrintsForEachSpan(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	a := f.tree("", "a.txt", "#\none\n", "dir/b.txt", "two\n")
	b := f.tree(a, "a.txt", "#\n#\n"+strings.Repeat("long ", 40_000), "dir/b.txt", gone, "dir/ç.txt", "two\n")
	lost := ID(strings.Repeat("1", len(a)))
	diff := func(from, to ID) string {
		return f.Git("-c", "core.quotePath=false", "diff", string(from), string(to)) + "\n"
	}
	got := must(f.repo.Patches(t.Context(), []Span{{"", a}, {a, a}, {lost, a}, {a, b}, {a, lost}, {b, a}}, 1<<20))
	if want := []string{diff(f.repo.emptyTree(), a), "", "", diff(a, b), "", diff(b, a)}; !slices.Equal(got, want) {
		t.Errorf("got %.300q\nwant %.300q", got, want)
	}

	cut := must(f.repo.Patches(t.Context(), []Span{{a, b}, {"", a}}, 1000))
	if len(cut[0]) > 1000 || !strings.HasSuffix(cut[0], "+#\n[the rest of the diff is left out]\n") || cut[1] != got[0] {
		t.Errorf("with a limit: %.1200q", cut)
	}
}
