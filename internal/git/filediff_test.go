package git

import (
	"reflect"
	"strings"
	"testing"
)

func TestEachDiffPartsSpansAndFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	a := f.tree("", "a b.txt", "#\n-- one\n", "dir/b.txt", "two\n", "plan", "1\n")
	b := f.tree(a, "a b.txt", "#\n#\n"+strings.Repeat("long ", 40_000)+"\nend\n", "dir/b.txt", gone, "dir/ç.txt", "two\n", "plan", "2\n", "z", "z\n")
	lost := ID(strings.Repeat("1", len(a)))
	got := map[int][]FileDiff{}
	err := f.repo.EachDiff(t.Context(), []Span{{"", a}, {a, a}, {lost, a}, {a, b}, {a, lost}}, 1000, []string{"plan"}, func(i int, files []FileDiff) { got[i] = files })
	want := map[int][]FileDiff{
		0: {
			{Path: "a b.txt", Added: 2, Patch: "new file mode 100644\n@@ -0,0 +1,2 @@\n+#\n+-- one\n"},
			{Path: "dir/b.txt", Added: 1, Patch: "new file mode 100644\n@@ -0,0 +1 @@\n+two\n"},
		},
		1: nil, 2: nil, 4: nil,
		3: {
			{Path: "a b.txt", Added: 3, Removed: 1, Patch: "@@ -1,2 +1,4 @@\n #\n--- one\n+#\n", Cut: true},
			{Path: "dir/ç.txt", Patch: "similarity index 100%\nrename from dir/b.txt\nrename to dir/ç.txt\n"},
			{Path: "z", Added: 1, Patch: "new file mode 100644\n@@ -0,0 +1 @@\n+z\n"},
		},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}
