package host

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"ralph/internal/agent"
	"ralph/internal/config"
	"ralph/internal/journal"
)

// A Lease ties a run to the one conversation that drives it.
type Lease struct {
	Run     string `json:"run"`
	Session string `json:"session,omitempty"`
	// Token is set until the conversation is known for certain. `ralph start`
	// printed it, so only the conversation that ran that can show it.
	Token string `json:"token,omitempty"`

	Turn  string `json:"turn,omitempty"`  // the id of the turn that the conversation was last given
	Heard int    `json:"heard,omitempty"` // how many bytes of Stop.Replies earlier calls have read

	Outside Outside `json:"outside"`
}

// Outside holds the settings for pull requests, the tracker and notifications, as `ralph start`
// read them. They are kept in the lease since an agent can edit ralph.toml, and since a
// webhook is a credential, which must stay out of the journal.
type Outside struct {
	PR      bool           `json:"pr,omitempty"`
	Tracker config.Tracker `json:"tracker,omitzero"`
	Notify  config.Notify  `json:"notify,omitzero"`
}

// NewLease returns the lease for a session, or with none, for the conversation
// that this process was started from.
func NewLease(session string) Lease {
	if session != "" {
		return Lease{Session: session}
	}
	lease := Lease{Token: "ralph-loop-" + strings.ToLower(rand.Text()[:10])}
	ids := []string{os.Getenv("CLAUDE_CODE_SESSION_ID"), os.Getenv("CODEX_THREAD_ID"), os.Getenv("PI_SESSION_ID")}
	// One host may run inside another and inherit its variable, so the token is wanted even so.
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == "" }); len(ids) == 1 {
		lease.Session = ids[0]
	}
	return lease
}

// readLease returns the lease in home. With none, the error is os.ErrNotExist.
func readLease(home journal.Home) (l Lease, err error) {
	data, err := os.ReadFile(home.Lease())
	if err != nil {
		return l, err
	}
	if json.Unmarshal(data, &l) != nil || l.Run == "" || l.Session+l.Token == "" {
		return l, fmt.Errorf("%s is damaged: `ralph start` takes the loop up again", home.Lease())
	}
	return l, nil
}

func (l Lease) write(home journal.Home) error {
	data, err := json.Marshal(l)
	return errors.Join(err, renameio.WriteFile(home.Lease(), data, 0o600))
}

// Release takes the loop in home from its conversation.
func Release(home journal.Home) error { return os.RemoveAll(home.Lease()) }

// covers reports whether s comes from the lease's conversation.
func (l Lease) covers(s Stop) bool {
	switch {
	case s.session() == l.Session:
		return true
	case l.Token == "":
		return false
	case strings.Contains(s.Message+s.Replies, l.Token):
		return true
	}
	found, readable := mentions(s.Transcript, l.Token)
	// With no session id and no transcript, a reply that ends in a promise is taken for the loop's.
	return found || !readable && l.Session == "" && agent.Promise(s.finalMessage(0)) != ""
}
