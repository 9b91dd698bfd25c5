package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/proc"
	"ralph/internal/secret"
)

func (l *Local) agentSlot(ctx context.Context, t Turn) (*slot, error) {
	if l.opts.InPlace && !t.InLane {
		return l.take(ctx, agentInPlace, t.Lane)
	}
	return l.take(ctx, agentLane, t.Lane)
}

// Turn implements Agents.
func (l *Local) Turn(ctx context.Context, t Turn, listener Listener) (Reply, error) {
	s, err := l.agentSlot(ctx, t)
	if err != nil {
		return unstarted(ctx, t, err)
	}
	defer s.release()
	defer l.maskAgain(t.Log, len(l.Secrets()))
	log, err := s.openLog(t.Log, l.Secrets())
	if err != nil {
		return Reply{}, err
	}
	defer log.Close() // a log that cannot be written must not cost the turn's work

	if s.inPlace() {
		_, err = l.checkout()
		if err = errors.Join(err, s.clearHome()); err == nil {
			// Commits from here on are this turn's.
			_, t.Base, err = l.opts.Repo.Head(ctx)
		}
		if err == nil && !t.ReadOnly {
			err = s.lane.MarkCheckout(ctx, t.ID, t.Tree)
		}
	} else {
		err = l.prepare(ctx, s, t, log)
	}
	if err != nil || ctx.Err() != nil {
		return unstarted(ctx, t, err)
	}
	result, err := l.work(ctx, s, t, listener, log)
	if err != nil {
		s.lane.Abandon()
		return Reply{}, err
	}
	return l.reply(ctx, s, t, result)
}

// maskAgain rewrites a closed log if secrets have come to light since there were known of them.
func (l *Local) maskAgain(log string, known int) {
	if secrets := l.Secrets(); len(secrets) > known {
		if data, err := os.ReadFile(log); err == nil {
			_ = os.WriteFile(log, []byte(secret.Mask(string(data), secrets[known:])), 0o600) // a log must not cost the turn's work
		}
	}
}

// unstarted is the outcome of a turn that ended before its agent began.
func unstarted(ctx context.Context, t Turn, err error) (Reply, error) {
	if ctx.Err() != nil {
		return Reply{Result: agent.Result{End: agent.Interrupted}, Tree: t.Tree}, nil //nolint:nilerr // an interruption is an outcome
	}
	return Reply{}, err
}

// Resume implements Agents: it snapshots the lane if that was made ready for this very turn.
func (l *Local) Resume(ctx context.Context, t Turn, _ Listener) (Reply, error) {
	s, err := l.agentSlot(ctx, t)
	if err != nil {
		return Reply{}, err
	}
	defer s.release()
	interrupted := agent.Result{End: agent.Interrupted}
	if s.inPlace() {
		return l.reply(ctx, s, t, interrupted)
	}
	places := []*slot{s}
	if former, err := l.lanes.Former(s.name()); err != nil {
		return Reply{}, err
	} else if former != nil {
		defer former.Close()
		places = append(places, &slot{kind: s.kind, lane: former})
	}
	for _, s := range places {
		if ok, err := s.lane.Recover(context.WithoutCancel(ctx), t.ID, t.Tree); err != nil {
			return Reply{}, err
		} else if ok {
			return l.reply(ctx, s, t, interrupted)
		}
	}
	return Reply{Result: interrupted, Tree: t.Tree}, nil
}

func (l *Local) prepare(ctx context.Context, s *slot, t Turn, log io.Writer) error {
	if t.FollowUp == "" || !s.lane.At(t.Base, t.Tree) {
		briefing, err := l.lanes.Briefing(ctx, t.Plan)
		if err != nil {
			return fmt.Errorf("list the checkout's files for the agent: %w", err)
		}
		err = s.lane.Reset(ctx, lane.Start{Base: t.Base, Tree: t.Tree, Setup: l.setup(s, t.Setup, t.Timeout, log), Briefing: briefing, Fresh: t.Attempt > 1})
		if failed, ok := errors.AsType[*lane.SetupError](err); ok {
			// The item may be to fix the setup.
			fmt.Fprintf(log, "ralph: setup `%s` failed with exit status %d; the agent goes on without it (see %s)\n", failed.Command, failed.Exit, failed.Log)
		} else if err != nil {
			return err
		}
		s.lane.RefreshSoon(ctx)
	}
	return s.lane.Mark(t.ID)
}

// work runs the agent, and returns when all that it started has ended.
func (l *Local) work(ctx context.Context, s *slot, t Turn, listener Listener, log io.Writer) (agent.Result, error) {
	env, err := l.agentEnv(s, t)
	if err != nil {
		return agent.Result{}, err
	}
	dir := s.workdir(l.opts.Repo)
	limited, timer := startTimer(ctx, t, filepath.Clean(strings.TrimSuffix(dir+"/", l.opts.Repo.Prefix)))
	defer timer.stop()
	mail, err := openMailbox(ctx, s.mailbox(), func(ctx context.Context) answer {
		defer timer.hold()()
		return l.answer(ctx, s, t, listener)
	})
	if err != nil {
		return agent.Result{}, err
	}
	defer mail.close()

	request := agent.Request{
		Prompt: t.Prompt, Session: t.Session, FollowUp: t.FollowUp, Spent: t.Spent,
		ReadOnly: t.ReadOnly, Confined: l.confined(), Dir: dir, Scratch: s.lane.Scratch, Env: env, Log: log,
		Pulse: func(activity string) {
			timer.touch()
			if activity != "" && listener.Activity != nil {
				l.mask(&activity)
				listener.Activity(activity)
			}
		},
	}
	if !s.inPlace() {
		request.Root, request.Checkout = s.lane.Dir, l.opts.Repo.Root
	}
	result := agent.Run(limited, s.supervisor.With(l.draft(s, forAgent, t.Agent)), t.Agent, request)
	if result.End == agent.Unavailable {
		result.Detail += l.withheldFrom(t.Agent)
	}
	if late, ok := errors.AsType[timeout](context.Cause(limited)); ok && result.End == agent.Interrupted {
		result.End, result.Detail = agent.TimedOut, string(late)
		fmt.Fprintln(log, "ralph:", late)
	}
	if result.End == agent.Finished && agent.Promise(result.Text) == agent.Wait {
		waiting, cancel := proc.WithTimeout(ctx, t.WaitTimeout, nil)
		defer cancel()
		if err := s.supervisor.Settle(waiting); ctx.Err() != nil {
			result.End = agent.Interrupted
		} else if err != nil {
			result.Detail = fmt.Sprintf("what it started was still running after %s, and was ended", t.WaitTimeout)
			fmt.Fprintln(log, "ralph:", result.Detail)
		}
	}
	return result, s.supervisor.Sweep()
}

func (s *slot) mailbox() string { return filepath.Join(s.lane.Scratch, "gate") }

func (l *Local) agentEnv(s *slot, t Turn) ([]string, error) {
	if s.bin == "" {
		// A folder of its own, so that the programs beside our binary stay off the agent's PATH.
		bin := filepath.Join(s.lane.State, "bin")
		self, err := os.Executable()
		if err := errors.Join(err, os.RemoveAll(bin), os.Mkdir(bin, 0o700), os.Symlink(self, filepath.Join(bin, "ralph"))); err != nil {
			return nil, fmt.Errorf("put ralph on the agent's PATH: %w", err)
		}
		s.bin = bin
	}
	return proc.Setenv(proc.PrependPath(l.local(s, l.env(s, t.Agent.Login())), s.bin),
		"RALPH_ROLE="+t.Role, "RALPH_ITEM="+t.Item, "RALPH_PLAN="+t.Plan, "RALPH_ATTEMPT="+strconv.Itoa(t.Attempt),
		mailboxVariable+"="+s.mailbox(), "GIT_COMMITTER_EMAIL="+AgentEmail,
	), nil
}

// snapshot stores an agent's work. It goes on when ctx is done, however long a big lane takes.
func (l *Local) snapshot(ctx context.Context, s *slot) (git.ID, []lane.Edit, error) {
	ctx = context.WithoutCancel(ctx)
	if s.inPlace() {
		tree, err := l.Snapshot(ctx)
		return tree, nil, err
	}
	return s.lane.Snapshot(ctx)
}

// answer serves one `ralph gate`.
func (l *Local) answer(ctx context.Context, s *slot, t Turn, listener Listener) answer {
	if listener.Gate == nil {
		return answer{Report: "The gates cannot be asked for in this turn."}
	}
	tree := t.Tree
	if !t.ReadOnly {
		var edits []lane.Edit
		var err error
		if tree, edits, err = l.snapshot(ctx, s); err != nil {
			return answer{Report: err.Error()}
		} else if len(edits) > 0 {
			return answer{Report: fmt.Sprintf("The submodule %s is edited, and edits inside a submodule cannot land: undo them.", edits[0].Path)}
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		// The gates would reach such a daemon, and it can write only in the agent's lane.
		s.supervisor.EndDaemons(home, s.lane.Home, s.lane.Scratch)
	}
	ok, report := listener.Ask(ctx, tree)
	l.mask(&report)
	return answer{OK: ok, Report: report}
}

// reply snapshots a slot in which nothing runs any more.
func (l *Local) reply(ctx context.Context, s *slot, t Turn, result agent.Result) (Reply, error) {
	r := Reply{Result: result, Tree: t.Tree}
	l.mask(&r.Text, &r.Detail)
	for i := range r.Denied {
		l.mask(&r.Denied[i])
	}
	if t.ReadOnly && !s.inPlace() {
		s.lane.Abandon()
		return r, nil
	}
	tree, edits, err := l.snapshot(ctx, s)
	if err != nil {
		return Reply{}, fmt.Errorf("save the agent's work: %w", err)
	}
	r.Tree, r.Message = tree, ownMessage(ctx, l.opts.Repo, s, t.Base)
	if r.Dropped, err = l.keepDropped(context.WithoutCancel(ctx), s, t, tree); err != nil {
		return r, err
	}
	var patch string
	for _, edit := range edits {
		r.Submodules = append(r.Submodules, edit.Path)
		patch += fmt.Sprintf("In the submodule %s:\n\n%s\n", edit.Path, edit.Patch)
	}
	l.mask(&r.Message, &patch)
	if patch != "" && t.Log != "" {
		if err := os.WriteFile(t.Log+".patch", []byte(patch), 0o600); err != nil {
			return r, fmt.Errorf("save the edits in submodules: %w", err)
		}
	}
	return r, nil
}

// ownMessage returns the message of the agent's last commit, if it made one after base.
func ownMessage(ctx context.Context, repo *git.Repo, s *slot, base git.ID) string {
	if !s.inPlace() {
		return s.lane.Message(ctx, base)
	}
	if _, head, err := repo.Head(ctx); err == nil && head != base && head != "" {
		if c, err := repo.ReadCommit(ctx, head); err == nil && c.CommitterEmail == AgentEmail {
			return strings.TrimSpace(c.Message)
		}
	}
	return ""
}
