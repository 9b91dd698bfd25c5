package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/proc"
	"ralph/internal/tracker"
	"ralph/internal/usage"
)

// firstAnswer is how long the server has for the first request, unless [tracker] gives a timeout.
const firstAnswer = 10 * time.Second

// open checks all that can be checked before an issue is touched, and takes the lock.
func open(ctx context.Context, o Options) (_ *watcher, err error) {
	owner, err := git.Open(ctx, o.Workdir)
	if errors.Is(err, git.ErrNoRepo) {
		return nil, usage.Errorf("%s is not in a git repository: start `ralph watch` in a clone of the one to watch", o.Workdir)
	} else if err != nil {
		return nil, err
	}
	defer owner.Close()
	local, err := config.Load(o.Workdir, o.Flags)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	w := &watcher{Options: o, Tracker: local.Tracker, jobs: map[int]context.CancelCauseFunc{}, ended: make(chan jobEnd)}
	remote, address, err := tracker.RemoteOf(ctx, owner)
	if err == nil {
		w.repo, err = tracker.Locate(ctx, address, w.Kind)
	}
	if err != nil {
		return nil, usage.Wrap(err)
	}
	base, err := w.identify(ctx)
	if err != nil {
		return nil, err
	}
	link, err := owner.Link(ctx, remote, w.repo.CredentialHelper())
	if err != nil {
		return nil, err
	}
	w.home = homeOf(address)
	w.protect = []string{string(w.home), owner.Root, owner.CommonDir}
	if w.mirror, err = openMirror(ctx, w.home, link, filepath.Base(owner.Root), owner.Prefix); err != nil {
		return nil, err
	}
	if err = w.mirror.follow(ctx, base); err == nil {
		err = w.configure(ctx)
	}
	if err == nil {
		err = w.checkRights(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, w.mirror.Close())
	}
	w.board, w.ledger = w.home.board(), openLedger(w.home, w.Tracker)
	w.board.begin(w.repo.String(), w.Label)
	return w, nil
}

// identify asks the server for our user name, checks our access, and returns the default branch.
func (w *watcher) identify(ctx context.Context) (base string, err error) {
	first, err := tracker.Open(w.repo, cmp.Or(w.Timeout.Duration, firstAnswer))
	if err != nil {
		return "", usage.Wrap(err)
	}
	w.people = &people{}
	var project tracker.Project
	if w.people.self, err = first.Self(ctx); err == nil {
		project, err = first.Project(ctx)
	}
	switch status := tracker.Status(err); {
	case tracker.Gone(err):
		return "", usage.Errorf("there is no repository %s, or the login may not see it: check the remote and the token (%w)", w.repo, err)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "", usage.Wrap(err)
	case project.ReadOnly:
		return "", usage.Errorf("%s", w.mayNotPush())
	case err == nil && !git.ValidBranch(project.DefaultBranch):
		return "", usage.Errorf("%s has no default branch: push one", w.repo)
	}
	return project.DefaultBranch, err
}

// configure loads the settings that hold for the whole watch. If the default branch has no [tracker], the checkout's
// applies.
func (w *watcher) configure(ctx context.Context) error {
	c, err := w.mirror.config(ctx, w.Flags)
	if err != nil {
		return err
	}
	w.Tracker, w.lanes = cmp.Or(c.Tracker, w.Tracker).WithDefaults(), c.Jobs
	if w.tracker, err = tracker.Open(w.repo, w.Timeout.Duration); err != nil {
		return err
	}
	w.people.access = w.tracker
	_, err = w.settings(ctx)
	return err
}

// settings returns the settings for an issue's run, from the default branch as it is now.
func (w *watcher) settings(ctx context.Context) (s config.Settings, err error) {
	c, err := w.mirror.config(ctx, w.Flags)
	if err != nil {
		return s, err
	}
	if s, err = c.Settings(plan.Policy{}); err == nil {
		err = c.ChooseAgents(&s)
	}
	if err != nil {
		return s, usage.Wrap(err)
	}
	s.Jobs, s.GateJobs, s.InPlace, s.Commit, s.PR = 1, 1, false, true, false
	daily := s
	if daily.MaxCost = w.DailyCost; daily.CheckCost() != nil {
		return s, usage.Errorf("daily_cost of [tracker] cannot be kept, since the agent's cost is not known: give its [prices], or rely on daily_turns")
	}
	return s, w.checkToken(s)
}

// checkToken refuses settings under which an agent or a gate would get the tracker's token, by any name.
func (w *watcher) checkToken(s config.Settings) error {
	keep := slices.Clone(s.PassEnv)
	for _, spec := range s.Agents() {
		keep = append(keep, spec.Login()...)
	}
	env, _ := proc.Scrub(os.Environ(), keep)
	for _, variable := range w.repo.Tokens() {
		token := strings.TrimSpace(os.Getenv(variable))
		for _, entry := range env {
			if name, value, _ := strings.Cut(entry, "="); token != "" && (name == variable || value == token || len(token) >= 20 && strings.Contains(value, token)) {
				return usage.Errorf("agents would get the tracker's token, in %s: take that out of --pass-env, or give it a value other than that of %s", name, variable)
			}
		}
	}
	return nil
}

func (w *watcher) checkRights(ctx context.Context) error {
	found, err := w.tracker.HasLabel(ctx, w.Label)
	if err == nil && !found { // the token may be unable to list the owner's labels
		var issues []tracker.Issue
		issues, err = w.tracker.Labelled(ctx, w.Label)
		found = len(issues) > 0
	}
	if err != nil {
		return fmt.Errorf("look for the label %q: %w", w.Label, err)
	} else if !found {
		return usage.Errorf("%s has no label %q: make it there, or name another as label in [tracker]", w.repo, w.Label)
	}
	if err := w.mirror.Repo.CheckIdentity(ctx); err != nil {
		return usage.Wrap(err)
	}
	if err := w.mirror.Repo.CanPush(ctx, w.mirror.tips().base, branchPrefix+"0"); err != nil {
		if _, down := w.tracker.Project(ctx); down != nil { // git's error does not tell an outage from a refusal
			return down
		}
		return usage.Errorf("%s (%w)", w.mayNotPush(), err)
	}
	return nil
}

func (w *watcher) mayNotPush() string {
	return fmt.Sprintf("%s may not push to %s: give that user, and the token, write access", w.people.self, w.repo)
}
