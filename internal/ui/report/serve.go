package report

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/ui"
)

// Serve serves the latest run's page, live, until ctx is done. addr is on
// loopback; "" takes a free port. ready gets the page's address, which holds a
// random token: whoever has it can control the run.
func Serve(ctx context.Context, addr string, home journal.Home, repo *git.Repo, ask ui.Ask, ready func(url string)) error {
	site, dispatcher := &site{home, repo}, &dispatcher{home: home, ask: ask}
	defer dispatcher.working.Wait()
	if _, err := site.latest(); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", site.page)
	mux.HandleFunc("POST /do/{verb}", dispatcher.post)
	mux.HandleFunc("GET /ticket/{n}", dispatcher.poll)
	return listenAndServe(ctx, addr, mux, ready)
}

// listenAndServe serves handler on loopback, behind a random token, until ctx is done.
func listenAndServe(ctx context.Context, addr string, handler http.Handler, ready func(url string)) error {
	addr, err := listenAddress(addr)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return fmt.Errorf("serve the report: %w: choose another port", err)
	}
	token := rand.Text()
	server := &http.Server{Handler: guard(token, handler), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()

	ready(fmt.Sprintf("http://%s/%s/", listener.Addr(), token))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the report: %w", err)
	}
	return nil
}

type site struct {
	home journal.Home
	repo *git.Repo
}

func (s *site) latest() (run string, err error) {
	runs := s.home.Runs()
	if len(runs) == 0 {
		return "", journal.ErrNoRun
	}
	return runs[0].ID, nil
}

// page serves the page, with bodies only for the items that the reader has open, so that a long plan stays quick. The
// browser polls, and gets a 304 if nothing has changed.
func (s *site) page(w http.ResponseWriter, r *http.Request) {
	run, err := s.latest()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	version := s.version(run)
	if r.Header.Get("If-None-Match") == version {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	open := r.URL.Query()["open"]
	p, err := newPage(r.Context(), s.home, run, s.repo, func(anchor string) bool { return slices.Contains(open, anchor) })
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	p.Served = true
	w.Header().Set("ETag", version)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_ = p.write(w) // the reader has left
}

// version returns the page's ETag. It changes when the journal grows, when the engine starts or stops, and every few
// seconds while the engine lives.
func (s *site) version(run string) string {
	const clockSeconds = 5
	var clock int64
	if s.home.Live() {
		clock = time.Now().Unix() / clockSeconds
	}
	return fmt.Sprintf(`"%x-%d-%d"`, run, s.home.Size(run), clock)
}
