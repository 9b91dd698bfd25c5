package report

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/ui"
)

// Serve serves the latest run's page, live, until ctx is done. addr is on
// loopback; "" takes a free port. ready gets the page's address, which holds a
// random token: whoever has it can control the run.
func Serve(ctx context.Context, addr string, home journal.Home, repo *git.Repo, c ui.Controls, ready func(url string)) error {
	addr, err := listenAddress(addr)
	if err != nil {
		return err
	}
	site := &site{home, repo, c}
	if _, err := site.latest(); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return fmt.Errorf("serve the report: %w: choose another port", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", site.page)
	mux.HandleFunc("GET /changes", site.changes)
	mux.HandleFunc("POST /do/{action}", site.act)
	token := rand.Text()
	server := &http.Server{Handler: guard(token, mux), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()

	ready(fmt.Sprintf("http://%s/%s/", listener.Addr(), token))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the report: %w", err)
	}
	return nil
}

type site struct {
	home     journal.Home
	repo     *git.Repo
	controls ui.Controls
}

func (s *site) latest() (run string, err error) {
	runs := s.home.Runs()
	if len(runs) == 0 {
		return "", journal.ErrNoRun
	}
	return runs[0].ID, nil
}

// page fills in only the items that the reader has open, so a long plan stays quick.
func (s *site) page(w http.ResponseWriter, r *http.Request) {
	open := r.URL.Query()["open"]
	var p *page
	run, err := s.latest()
	if err == nil {
		p, err = newPage(r.Context(), s.home, run, s.repo, func(anchor string) bool { return slices.Contains(open, anchor) })
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	p.Controls = &s.controls
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = p.write(w) // the reader has left
}

// changes sends an event whenever the journal grows. It ends when another run
// begins or the engine comes or goes, and the browser then asks again.
func (s *site) changes(w http.ResponseWriter, r *http.Request) {
	run, err := s.latest()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	live := s.home.Live()
	go func() {
		defer cancel()
		for pulse := time.Tick(ui.Pulse); ; {
			select {
			case <-ctx.Done():
				return
			case <-pulse:
				if latest, _ := s.latest(); latest != run || s.home.Live() != live {
					return
				}
			}
		}
	}()
	w.Header().Set("Content-Type", "text/event-stream")
	// A journal that cannot be read is reported by the page.
	_ = journal.Follow(ctx, s.home.Dir(run), func(journal.Event) {}, func() bool {
		_, err := io.WriteString(w, "retry: 500\ndata: changed\n\n")
		return errors.Join(err, http.NewResponseController(w).Flush()) == nil
	})
}

// act passes on one request of the owner's. The body is the item's id, or the note.
func (s *site) act(w http.ResponseWriter, r *http.Request) {
	const noteLimit = 64 << 10
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, noteLimit))
	if err != nil {
		http.Error(w, "that note is too long", http.StatusRequestEntityTooLarge)
		return
	}
	switch c, action, arg := s.controls, r.PathValue("action"), string(data); {
	case (action == "stop" || action == "stop-now") && c.Stop != nil:
		err = c.Stop(action == "stop-now")
	case (action == "pause" || action == "resume") && c.Pause != nil:
		err = c.Pause(action == "pause")
	case action == "retry" && c.Retry != nil:
		err = c.Retry(arg)
	case action == "accept" && c.Accept != nil:
		err = c.Accept(arg)
	case action == "steer" && c.Steer != nil && strings.TrimSpace(arg) != "":
		err = c.Steer(arg)
	default:
		http.Error(w, "nothing to do", http.StatusBadRequest)
		return
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
