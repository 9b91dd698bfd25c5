package text

import "testing"

func TestFewCountsOnlyWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	for shown, want := range map[int]string{1: "a and 2 more", 2: "a, b and 1 more", 3: "a, b, c", 4: "a, b, c"} {
		if got := Few([]string{"a", "b", "c"}, shown); got != want {
			t.Errorf("Few(3 names, %d) = %q, want %q", shown, got, want)
		}
	}
}
