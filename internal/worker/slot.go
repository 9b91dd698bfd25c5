package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"ralph/internal/secret"

	"golang.org/x/sync/semaphore"

	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/proc"
	"ralph/internal/rules"
)

// warmTimeout bounds a setup that no turn or check has asked for yet.
const warmTimeout = 30 * time.Minute

// A kind says who works at a slot, and where.
type kind string

const (
	agentLane    kind = "agent"
	gateLane     kind = "gate"
	agentInPlace kind = "agent-in-place"
	gateInPlace  kind = "gate-in-place"
	hiddenLane   kind = "hidden"
)

// A slot is a lane with the supervisor of its processes. In place, the lane lends
// only its scratch folder.
type slot struct {
	kind   kind
	number int

	busy       *semaphore.Weighted // held for the whole of a turn, a check or a warm-up
	lane       *lane.Lane
	supervisor *proc.Supervisor
	bin        string // holds `ralph`, once an agent has needed it
}

func (s *slot) name() string  { return fmt.Sprintf("%s-%d", s.kind, s.number) }
func (s *slot) inPlace() bool { return s.kind == agentInPlace || s.kind == gateInPlace }

func (l *Local) slot(k kind, number int) *slot {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := &slot{kind: k, number: max(number, 1), busy: semaphore.NewWeighted(1)}
	if l.slots[s.name()] == nil {
		l.slots[s.name()] = s
	}
	return l.slots[s.name()]
}

// take returns the slot, open, for the caller alone until release. It may
// have to wait for a warm-up.
func (l *Local) take(ctx context.Context, k kind, number int) (*slot, error) {
	s := l.slot(k, number)
	if !s.busy.TryAcquire(1) && s.busy.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	if err := l.open(s); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func (s *slot) release() { s.busy.Release(1) }

func (l *Local) open(s *slot) (err error) {
	if s.lane != nil {
		return nil
	}
	if _, err := l.owner(); err != nil {
		return err
	}
	if s.lane, err = l.lanes.Open(s.name()); err == nil {
		s.supervisor = proc.NewSupervisor(l.policy(s, forGates))
		l.ports.register(s)
	}
	return err
}

func (s *slot) close() error {
	if s.lane == nil {
		return nil
	}
	return errors.Join(s.supervisor.Close(), s.lane.Close())
}

// workdir is where the slot's commands start.
func (s *slot) workdir(repo *git.Repo) string {
	if s.inPlace() {
		return filepath.Join(repo.Root, repo.Prefix)
	}
	return s.lane.Workdir()
}

// runVariables describe one turn; those of an outer run must not show through.
var runVariables = []string{"RALPH_ROLE", "RALPH_ITEM", "RALPH_PLAN", "RALPH_ATTEMPT", mailboxVariable}

// env is the user's environment less its secrets, except those named by keep or PassEnv.
func (l *Local) env(s *slot, keep []string) []string {
	env := l.scrub(keep)
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(runVariables, name)
	})
	return proc.Setenv(env, "RALPH_LANE="+strconv.Itoa(s.number))
}

// gateEnv is the environment of gates and setup, before local adapts it to the lane.
func (l *Local) gateEnv(s *slot) []string { return proc.Setenv(l.env(s, nil), "CI=1") }

// local returns env as the slot's commands get it.
func (l *Local) local(s *slot, env []string) []string {
	if s.inPlace() {
		return lane.Activate(s.workdir(l.opts.Repo), env)
	}
	return s.lane.Environ(env)
}

func (l *Local) setup(s *slot, command string, timeout time.Duration, log io.Writer) lane.Setup {
	return lane.Setup{
		Command: command, Supervisor: s.supervisor.With(l.policy(s, forSetup)), Env: l.gateEnv(s), Secrets: l.Secrets(),
		Log: cmp.Or(log, io.Discard), Timeout: timeout, Retry: s.kind == gateLane,
	}
}

// openLog opens the log at path, or the lane's own if there is none.
func (s *slot) openLog(path string, secrets []secret.Secret) (*proc.Log, error) {
	if path == "" {
		path = filepath.Join(s.lane.State, "last.log")
		if err := os.RemoveAll(path); err != nil {
			return nil, fmt.Errorf("remove the last log: %w", err)
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("make a folder for logs: %w", err)
	}
	return proc.NewLog(path, secrets)
}

// mask hides secrets in each of the texts.
func (l *Local) mask(texts ...*string) {
	for _, text := range texts {
		*text = rules.Redact(*text, l.Secrets())
	}
}
