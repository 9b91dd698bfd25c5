package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// The trackers that need no command.
const (
	GitHub = "github"
	GitLab = "gitlab"
	Gitea  = "gitea"
)

// A Tracker hears of each item's start and landing, and gives `ralph watch` its issues.
type Tracker struct {
	Kind    string   `toml:"kind" doc:"github, gitlab or gitea; the server and the repository are those of the git remote"`
	Command string   `toml:"command" doc:"a shell command to tell instead"`
	Timeout Duration `toml:"timeout" json:",omitzero" doc:"how long one call may take"`

	Label      string   `toml:"label" json:",omitzero" doc:"the label that gives an issue to ralph watch (default: ralph)"`
	Interval   Duration `toml:"interval" json:",omitzero" doc:"how often ralph watch polls (default: 30s)"`
	CITries    int      `toml:"ci_tries" json:",omitzero" doc:"how often in a row ralph watch tries to mend red CI (default: 2)"`
	IssueTurns int      `toml:"issue_turns" json:",omitzero" doc:"the most turns of an agent that ralph watch gives an issue until it is labelled again (default: 100)"`
	DailyTurns int      `toml:"daily_turns" json:",omitzero" doc:"the most turns of an agent that ralph watch starts in a day (default: 500)"`
	DailyCost  float64  `toml:"daily_cost" json:",omitzero" doc:"the US dollars in a day after which ralph watch starts no turn"`
}

// WithDefaults returns the table with what it leaves out filled in for `ralph watch`.
func (t Tracker) WithDefaults() Tracker {
	t.Label, t.Interval = cmp.Or(t.Label, "ralph"), cmp.Or(t.Interval, Duration{30 * time.Second})
	t.CITries, t.IssueTurns, t.DailyTurns = cmp.Or(t.CITries, 2), cmp.Or(t.IssueTurns, 100), cmp.Or(t.DailyTurns, 500)
	return t
}

// Notify is how the owner hears of a run's end, and of items that need them.
type Notify struct {
	Command string   `toml:"command" doc:"a shell command to run"`
	Webhook string   `toml:"webhook" doc:"a URL to post to, or $NAME of a variable that holds one"`
	Timeout Duration `toml:"timeout" json:",omitzero" doc:"how long one call may take"`
}

func (t Tracker) check() error {
	switch forge := t.Kind == GitHub || t.Kind == GitLab || t.Kind == Gitea; {
	case forge && t.Command != "":
		return errors.New("[tracker] has both a kind and a command: keep one")
	case t.Kind == "command" && t.Command == "":
		return errors.New("[tracker] has no command: give one")
	case !forge && t.Kind != "" && t.Kind != "command":
		return fmt.Errorf("[tracker] has the kind %q: use %q, %q or %q, or give a command", t.Kind, GitHub, GitLab, Gitea)
	case strings.Contains(t.Label, ",") || strings.TrimSpace(t.Label) != t.Label:
		return fmt.Errorf("[tracker] has the label %q: give one name, with no comma and no space around it", t.Label)
	case t.CITries < 0 || t.IssueTurns < 0 || t.DailyTurns < 0 || !(t.DailyCost >= 0):
		return errors.New("[tracker] has a negative ci_tries, issue_turns, daily_turns or daily_cost: give a number above 0")
	}
	return nil
}

// check never repeats the webhook, which is a credential.
func (n Notify) check() error {
	for _, start := range []string{"https://", "http://", "$"} {
		if n.Webhook == "" || strings.HasPrefix(strings.ToLower(n.Webhook), start) {
			return nil
		}
	}
	return errors.New(`the webhook of [notify] is no URL: start it with https://, or write "$NAME" for a variable that holds it`)
}
