package config

import (
	"errors"
	"fmt"
	"strings"
)

// The trackers that need no command.
const (
	GitHub = "github"
	GitLab = "gitlab"
)

// A Tracker hears of each item's start and landing.
type Tracker struct {
	Kind    string   `toml:"kind" doc:"github or gitlab, for items that name an issue"`
	Command string   `toml:"command" doc:"a shell command to tell instead"`
	Timeout Duration `toml:"timeout" json:",omitzero" doc:"how long one call may take"`
}

// Notify is how the owner hears of a run's end, and of items that need them.
type Notify struct {
	Command string   `toml:"command" doc:"a shell command to run"`
	Webhook string   `toml:"webhook" doc:"a URL to post to, or $NAME of a variable that holds one"`
	Timeout Duration `toml:"timeout" json:",omitzero" doc:"how long one call may take"`
}

func (t Tracker) check() error {
	switch forge := t.Kind == GitHub || t.Kind == GitLab; {
	case forge && t.Command != "":
		return errors.New("[tracker] has both a kind and a command: keep one")
	case t.Kind == "command" && t.Command == "":
		return errors.New("[tracker] has no command: give one")
	case !forge && t.Kind != "" && t.Kind != "command":
		return fmt.Errorf("[tracker] has the kind %q: use %q or %q, or give a command", t.Kind, GitHub, GitLab)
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
