package recheck_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"ralph/internal/config"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/recheck"
	"ralph/internal/usage"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// run returns each reported commit's subject, with the status of its gates.
func run(t *testing.T, r *gittest.Repo) (string, error) {
	repo, err := git.Open(t.Context(), r.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	var lines []string
	err = recheck.Run(t.Context(), repo, "HEAD", config.Settings{GateTimeout: time.Minute}, func(c git.Commit, results []gate.Result) {
		line := c.Subject()
		for _, result := range results {
			line += " " + string(result.Status)
		}
		lines = append(lines, line)
	})
	return strings.Join(lines, ", "), err
}

func TestEachCommitIsHeldToItsOwnGates(t *testing.T) {
	r := gittest.New(t)
	r.Commit("before", "api/a", "")
	r.Commit("first\n\nRalph-Gate: test ! -e bad\nRalph-Verify: test -e b", "b", "")
	r.Commit("between", "c", "")
	r.Commit("second\n\nRalph-Workdir: api\nRalph-Gate: test -e a -a ! -e bad", "d", "")
	r.Commit("last", "api/bad", "")
	got, err := run(t, r)
	if want := "first green green, between, second green, last red"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestRefusals(t *testing.T) {
	for message, want := range map[string]string{
		"no trailers": "records a gate",
		"away\n\nRalph-Workdir: ../other\nRalph-Gate: true": "outside the repository",
	} {
		r := gittest.New(t)
		r.Commit(message, "a", "")
		got, err := run(t, r)
		if _, ok := errors.AsType[*usage.Error](err); !ok || got != "" || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want an error with %q", message, got, err, want)
		}
	}
}
