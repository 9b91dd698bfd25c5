package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// notifying returns a project whose second item is blocked until $OUT/key exists.
func notifying(t *testing.T, notify string) (p *project, run []string) {
	p = newProject(t, files{
		"tasks.md":   "# Cart\n\n- [ ] T001 Add it\n- [ ] T002 Tell <!channel> & all\n",
		"ralph.toml": "gate = 'test ! -e bad'\n[notify]\n" + notify,
	})
	return p, []string{"run", "--agent-cmd", agent(`echo work > $RALPH_ITEM.txt
[ $RALPH_ITEM = T001 ] || [ -e $OUT/key ] || { printf 'I need a key.\n<promise>BLOCKED</promise>\n'; exit; }; next`)}
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var texts []string
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.Method != http.MethodPost || r.URL.Path != "/T0/secret" {
			t.Errorf("%s %s: %v", r.Method, r.URL, err)
		}
		mu.Lock()
		defer mu.Unlock()
		texts = append(texts, body.Text)
	}))
	defer hook.Close()
	p, run := notifying(t, "webhook = '$TEAM_WEBHOOK'\ncommand = 'echo $RALPH_EVENT $RALPH_ITEM $RALPH_REASON >> $OUT/heard'")
	p.env = append(p.env, "TEAM_WEBHOOK="+hook.URL+"/T0/secret")

	p.ralph(3, run...)
	p.sh("touch $OUT/key; ralph retry")
	p.ralph(0, run...)
	p.ralph(0, run...) // has no news
	if got, want := p.sh("cat $OUT/heard"), "blocked T002 I need a key.\nstopped blocked\ncomplete"; got != want {
		t.Errorf("the command heard %q, want %q", got, want)
	}
	mu.Lock()
	defer mu.Unlock()
	if want := []string{
		"Cart: T002 blocked: Tell &lt;!channel&gt; &amp; all\nI need a key.\nralph answer T002 \"...\", or ralph retry T002",
		"Cart: Stopped: blocked work needs you (1 of 2 done, 1 blocked)\n1 item is blocked",
		"Cart: Complete (2 of 2 done)",
	}; !slices.Equal(texts, want) {
		t.Errorf("the webhook got %q, want %q", texts, want)
	}
}

func TestFailedNotificationIsADiscreetWarning(t *testing.T) {
	t.Parallel()
	for want, serve := range map[string]http.HandlerFunc{
		"answered 404":    func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusNotFound) },
		"answered 302":    func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.Path, http.StatusFound) },
		"no valid answer": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"no answer in time": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			hook := httptest.NewServer(serve)
			defer hook.Close()
			notify := fmt.Sprintf("webhook = '%s/T0/secret'\n", hook.URL)
			if want == "no answer in time" {
				notify += "timeout = '50ms'"
			}
			p, run := notifying(t, notify)
			p.sh("touch $OUT/key")
			said := p.ralph(0, run...) + p.sh("cat .git/ralph/runs/*/journal.jsonl")
			if !strings.Contains(said, want) || strings.Contains(said, "T0/secret") || strings.Contains(said, hook.Listener.Addr().String()) {
				t.Errorf("want %q, and no part of the address:\n%s", want, said)
			}
		})
	}
}
