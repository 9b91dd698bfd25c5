package prove

import (
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/plan"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func open(t *testing.T, dir *gittest.Repo) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = repo.Close() })
	return repo
}

func TestWhichCommitsARangeNames(t *testing.T) {
	dir := gittest.New(t)
	dir.Commit("base", "a", "0")
	dir.Git("switch", "-qc", "topic")
	dir.Commit("one", "a", "1")
	dir.Commit("two", "a", "2")
	repo := open(t, dir)
	for revRange, want := range map[string]string{
		"": "one two", "HEAD~": "one", "HEAD~..HEAD": "two", "HEAD..HEAD": "there is no commit in", "nowhere": "nowhere names no commits",
	} {
		commits, err := commitsOf(t.Context(), repo, revRange)
		var subjects []string
		for _, c := range commits {
			subjects = append(subjects, c.Subject())
		}
		if got := strings.Join(subjects, " "); err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %q, %v; want %q", revRange, got, err, want)
		}
	}
}

func TestGivenGatesComeBeforeRecordedOnesAndThoseBeforeDetected(t *testing.T) {
	dir := gittest.New(t)
	dir.Commit("base", "go.mod", "module a\n", "a_test.go", "package a\n")
	plain := dir.Commit("plain", "a.go", "package a\n")
	landed := dir.Commit("landed\n\nRalph-Gate: sh recorded.sh", "b.go", "package a\n")
	repo := open(t, dir)
	for _, c := range []struct {
		commit string
		given  []plan.Gate
		want   string
	}{
		{landed, []plan.Gate{{Command: "sh given.sh"}}, "sh given.sh"},
		{landed, nil, "sh recorded.sh"},
		{plain, nil, "go test ./..."},
	} {
		commits, err := commitsOf(t.Context(), repo, c.commit)
		if err != nil {
			t.Fatal(err)
		}
		got, err := grader{repo: repo, settings: config.Settings{Gates: c.given}}.candidate(t.Context(), commits[0])
		if commands := plan.Commands(got.Gates); err != nil || len(commands) == 0 || commands[len(commands)-1] != c.want || got.Guessed != (c.commit == plain) {
			t.Errorf("%s: got %q, guessed: %t, %v; want %q", commits[0].Subject(), commands, got.Guessed, err, c.want)
		}
	}
}
