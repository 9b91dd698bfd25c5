package proc

import "testing"

func TestTheSupervisorHasNoneOfOurEnvironment(t *testing.T) {
	t.Parallel()
	if out, _ := sh(t, newSupervisor(t), "", `tr '\0' '\n' </proc/$PPID/environ`); out != "GOMAXPROCS=1" {
		t.Errorf("its environment has %d bytes", len(out))
	}
}
