package evidence

import (
	"encoding/json"
	"slices"
	"testing"
)

func TestAProofHoldsOnlyIfShownAndAllWasNoticed(t *testing.T) {
	shown := []string{"TestTotal"}
	for name, c := range map[string]struct {
		proof Proof
		holds bool
	}{
		"shown":                  {Proof{ShownBy: shown}, true},
		"beside an edited test":  {Proof{ShownBy: shown, Broken: []Failure{{Test: "TestOld"}}}, true},
		"with a sample left out": {Proof{ShownBy: shown, NotTried: []string{"1 smaller change"}}, true},
		"only an edited test":    {Proof{Broken: []Failure{{Test: "TestOld"}}}, false},
		"with unnoticed code":    {Proof{ShownBy: shown, Unnoticed: []string{"a.go:3"}}, false},
		"out of time":            {Proof{ShownBy: shown, Unfinished: true}, false},
	} {
		if got := c.proof.Holds(); got != c.holds {
			t.Errorf("%s: holds is %t", name, got)
		}
	}
}

func TestAListingNamesEachChangedTestOnce(t *testing.T) {
	proof := Proof{Broken: []Failure{{Test: "TestTotal", Output: "got 4"}}}
	got := proof.List(Changed{Tests: []string{"TestGone", "TestTotal"}}).ChangedTests
	if want := []string{"TestTotal", "TestGone"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnEmptyListingHasEveryListForScripts(t *testing.T) {
	got, err := json.Marshal(Proof{}.List(Changed{}))
	if want := `{"shown_by":[],"changed_tests":[],"unnoticed":[],"not_tried":[]}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
