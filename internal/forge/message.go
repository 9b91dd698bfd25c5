package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"ralph/internal/journal"
	"ralph/internal/proc"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A message is one event, as a command or a webhook gets it. Each field is also
// a variable, named RALPH_ and its key in capitals.
type message struct {
	Event       string `json:"event"`
	Message     string `json:"message"` // for a person
	Run         string `json:"run"`
	Plan        string `json:"plan"`
	Branch      string `json:"branch"`
	Item        string `json:"item"`
	Title       string `json:"title"`
	Issue       string `json:"issue"`
	Commit      string `json:"commit"`
	Evidence    string `json:"evidence"`
	Reason      string `json:"reason"`
	PullRequest string `json:"pull_request"`
}

const lineLimit = 500

func about(event string, s *journal.State) message {
	return message{Event: event, Run: s.ID, Plan: s.Path, Branch: s.Branch, PullRequest: s.PullRequest}
}

// aboutItem returns the message for an event of one item, such as "landed".
func aboutItem(event string, s *journal.State, it *journal.Item) message {
	m := about(event, s)
	m.Item, m.Title, m.Issue = it.ID, text.OneLine(it.Title, lineLimit), text.OneLine(it.Issue, lineLimit)
	m.Commit, m.Evidence, m.Reason = string(it.Commit), string(it.Evidence), text.OneLine(it.Why, lineLimit)
	m.Message = fmt.Sprintf("%s: %s %s: %s", ui.Name(s), ui.Label(it.ID), event, m.Title)
	return m
}

// runCommand hands m to a command of the owner's, which is never rewritten.
func (m message) runCommand(ctx context.Context, dir, command string) error {
	env := os.Environ()
	for field, value := range reflect.ValueOf(m).Fields() {
		env = append(env, "RALPH_"+strings.ToUpper(field.Tag.Get("json"))+"="+text.Plain(value.String()))
	}
	input, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("encode the event: %w", err)
	}
	return proc.Run(ctx, proc.Command{Argv: proc.Shell(command), Dir: dir, Env: env, Stdin: bytes.NewReader(append(input, '\n'))})
}

// Discreet returns err with secrets masked: more, and those in the environment. Git and the
// forges' tools get the owner's whole environment, and may print any of it.
func Discreet(err error, more ...secret.Secret) error {
	if err == nil {
		return nil
	} else if safe := secret.Mask(err.Error(), slices.Concat(more, secret.InEnv(os.Environ()))); safe != err.Error() {
		return errors.New(safe)
	}
	return err
}
