package notes

import (
	"strings"
	"testing"

	"ralph/internal/evidence"
	"ralph/internal/workflow"
)

func TestGreenSaysWhatToDoAboutChangedBehaviour(t *testing.T) {
	const advice = "If not, restore the old behaviour."
	if got := Green(nil, workflow.Verdict{}, evidence.Proof{}); got != "All gates pass." {
		t.Errorf("with nothing to add: %q", got)
	}
	got := Green(nil, workflow.Verdict{}, evidence.Proof{Broken: []evidence.Failure{{Test: "TestJoin", Output: "got 1"}}})
	if !strings.Contains(got, "TestJoin no longer passes") || !strings.HasSuffix(got, advice) {
		t.Errorf("with a test that no longer passes: %q", got)
	}
}
