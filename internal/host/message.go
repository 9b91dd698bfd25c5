// Package host runs the loop inside a person's own conversation with Claude
// Code, Codex, Gemini CLI, Cursor or Pi. The host calls `ralph hook stop` after
// each turn; that call joins the ordinary engine until it next needs an agent.
package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// The names that hosts give to the end of a conversation's turn.
const (
	stopEvent   = "Stop" // Claude Code, Codex, and the extension for Pi
	geminiEvent = "AfterAgent"
	cursorEvent = "stop"
)

// A Stop is the JSON that a host sends when a turn has ended. Each host fills in some of its fields.
type Stop struct {
	Event        string   `json:"hook_event_name"`
	SessionID    string   `json:"session_id"`
	Conversation string   `json:"conversation_id"` // Cursor
	SubAgent     string   `json:"agent_id"`
	Dir          string   `json:"cwd"`
	Roots        []string `json:"workspace_roots"` // Cursor
	Transcript   string   `json:"transcript_path"`

	Message    string     `json:"last_assistant_message"`
	Replies    string     `json:"prompt_response"`  // Gemini: all since the person last spoke
	Continued  bool       `json:"stop_hook_active"` // a hook, not the person, spoke last
	Status     string     `json:"status"`           // Cursor
	Background []struct{} `json:"background_tasks"` // Claude Code: tasks whose end will start another turn
}

// ReadStop decodes a host's message. It does not wait for the end of r.
func ReadStop(r io.Reader) (s Stop, err error) {
	switch err = json.NewDecoder(r).Decode(&s); {
	case errors.Is(err, io.EOF):
		return s, errors.New("the hook's input is empty")
	case err != nil:
		return s, fmt.Errorf("the hook's input is not a host's message: %w", err)
	case s.session() == "":
		return s, errors.New("the hook's input names no conversation")
	}
	return s, nil
}

func (s Stop) session() string { return cmp.Or(s.Conversation, s.SessionID) }

// endsTurn reports whether the conversation itself stopped, rather than a sub-agent of it.
func (s Stop) endsTurn() bool {
	return s.SubAgent == "" && slices.Contains([]string{"", stopEvent, geminiEvent, cursorEvent}, s.Event)
}

// An Answer is what the hook says. The zero value lets the host stop in silence.
type Answer struct {
	Step  string // for the model; with none, the host stops
	Note  string // for the person
	Ended bool   // the note says how the loop ended
	Quiet bool   // it is only for the host's log
}

// LetGo is the answer of a hook that cannot do its work.
func LetGo(why error) Answer {
	return Answer{Note: "ralph lets this conversation stop: " + why.Error()}
}

// Reply writes a as the JSON that the host which sent s expects.
func (s Stop) Reply(w io.Writer, a Answer) error {
	var out struct {
		Decision string `json:"decision,omitempty"`
		Reason   string `json:"reason,omitempty"`
		Note     string `json:"systemMessage,omitempty"`
		FollowUp string `json:"followup_message,omitempty"`
	}
	switch cursor := s.Conversation != ""; {
	case a == Answer{}:
		return nil
	case cursor && a.Ended: // a follow-up is all that Cursor shows
		out.FollowUp = "The ralph loop has ended. Do no more work: only pass this on to the person.\n\n" + a.Note
	case cursor:
		out.FollowUp = a.Step
	case a.Step != "":
		out.Decision, out.Reason, out.Note = "block", a.Step, a.Note
	case !a.Quiet:
		out.Note = a.Note
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(out)
}
