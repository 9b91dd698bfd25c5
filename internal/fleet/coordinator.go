package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"golang.org/x/sync/singleflight"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/proc"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// A coordinator is the engine's worker.Agents and worker.Gates, served by a fleet.
type coordinator struct {
	endpoint
	version  string
	remote   string
	patience time.Duration
	stderr   io.Writer

	temporal client.Client
	local    *worker.Local
	refStore *refStore

	pinging     singleflight.Group
	mu          sync.Mutex
	lastPing    map[string]time.Time // when a worker last answered, by queue
	lastWarning string
}

// A call is a job as the coordinator follows it.
type call struct {
	transport
	id, queue string
	key       []byte
	listener  worker.Listener
}

func (c *coordinator) call(id, queue string, l worker.Listener) *call {
	return &call{transport: c.refStore.transport(id), id: id, queue: queue, listener: l}
}

// Turn implements worker.Agents. If a turn is stopped and its worker cannot be
// heard from, that is an error: the turn then stays open, for Resume.
func (c *coordinator) Turn(ctx context.Context, t worker.Turn, l worker.Listener) (worker.Reply, error) {
	k, sent := c.call(t.ID, c.queue, l), t
	sent.Log = ""
	if !strings.Contains(t.Prompt, string(t.Kept)) {
		sent.Kept = "" // it may be work that was refused for holding a secret
	}
	id, err := c.dispatch(ctx, k, bundle{manifest: manifest{Turn: &sent}, tree: t.Tree}, t.Base)
	if id == "" && ctx.Err() != nil && isFinal(err) {
		return worker.Reply{Result: agent.Result{End: agent.Interrupted}, Tree: t.Tree}, c.refStore.end(ctx, k.id)
	} else if err != nil {
		return worker.Reply{}, explain(err)
	}
	b, err := c.collect(ctx, k, id, t.Log)
	return b.Reply, err
}

// Resume implements worker.Agents: it joins the turn's workflow, running or finished.
func (c *coordinator) Resume(ctx context.Context, t worker.Turn, l worker.Listener) (worker.Reply, error) {
	k := c.call(t.ID, c.queue, l)
	if id, _ := c.refStore.order(ctx, k.id); id != "" {
		sent, _ := unpack(ctx, k.repo, id) // without its key, only the activity is not shown
		k.key = sent.Key
	}
	id, err := c.follow(ctx, k, nil)
	if isFinal(err) { // it failed, or Temporal never knew it or has forgotten it
		id, err = k.unreportedAnswer(context.WithoutCancel(ctx))
	}
	if err != nil {
		return worker.Reply{}, err
	}
	if id == "" { // `ralph run` may have begun it, in a lane of this machine
		r, err := c.local.Resume(ctx, t, l)
		return r, cmp.Or(err, c.refStore.end(ctx, k.id))
	}
	b, err := c.collect(ctx, k, id, t.Log)
	return b.Reply, err
}

// Check implements worker.Gates.
func (c *coordinator) Check(ctx context.Context, check worker.Check) ([]gate.Result, error) {
	if len(check.Gates) == 0 {
		return nil, nil
	}
	k, sent := c.call(checkJobs+strings.ToLower(rand.Text()), c.gateQueue, worker.Listener{}), check
	sent.Log = ""
	id, err := c.dispatch(ctx, k, bundle{manifest: manifest{Check: &sent}, tree: check.Tree}, check.Base)
	if isFinal(err) {
		err = errors.Join(explain(err), c.refStore.end(ctx, k.id))
	}
	var b bundle
	if err == nil {
		b, err = c.collect(ctx, k, id, check.Log)
	}
	return b.Results, cmp.Or(context.Cause(ctx), err)
}

// Close removes the run's refs from the remote. A failure does not change how the run ended.
func (c *coordinator) Close() error {
	if err := c.refStore.close(); err != nil {
		c.warn(err.Error())
	}
	return nil
}

// errUnsent is a job that was stopped before Temporal heard of it.
var errUnsent = errors.New("the job was stopped before it was sent")

// isFinal reports whether err means that a job has ended without an answer, for good.
func isFinal(err error) bool {
	return errors.Is(err, errUnsent) || is[*temporal.WorkflowExecutionError](err) || is[*serviceerror.NotFound](err)
}

// explain drops the wrapping that Temporal gives to a job's failure.
func explain(err error) error {
	if said, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return errors.New(said.Message())
	} else if is[*temporal.TimeoutError](err) {
		return fmt.Errorf("a job was tried %d times, and its worker fell silent: see why workers die, then run the same command again", tries)
	} else if is[*serviceerror.NotFound](err) {
		return fmt.Errorf("the Temporal server has lost a job (%w): run the same command again", err)
	}
	return err
}

// dispatch sends b as an order, on top of the commit base, and waits for the id of the answer's bundle.
func (c *coordinator) dispatch(ctx context.Context, k *call, b bundle, base git.ID) (git.ID, error) {
	k.key = make([]byte, keySize)
	rand.Read(k.key)
	b.Key = k.key
	id, err := pack(ctx, k.repo, b, base)
	if err != nil {
		return "", err
	}
	t := ticket{Version: c.version, Remote: c.remote, Workdir: k.repo.Prefix, Folder: k.folder, Order: id}
	commits := map[kind]git.ID{order: id}
	if b.Turn != nil {
		if commits[kept] = b.Turn.Kept; b.Turn.FollowUp != "" {
			t.Holder = parseSession(b.Turn.Session).worker
		}
	}
	if err = c.refStore.begin(ctx, k.id, id); err == nil {
		err = k.send(ctx, commits)
	}
	if ctx.Err() != nil {
		return "", errUnsent
	} else if err != nil {
		return "", errors.Join(err, c.refStore.end(ctx, k.id))
	}
	return c.follow(ctx, k, &t)
}

// collect fetches the answer id, even if the run is stopping. It masks this machine's secrets in it,
// writes its log to the file log, and closes the job.
func (c *coordinator) collect(ctx context.Context, k *call, id git.ID, log string) (bundle, error) {
	ctx, cancel := withGrace(ctx, stopTime)
	defer cancel(nil)
	b, err := k.receive(ctx, answer, id)
	if err != nil {
		return b, err
	}
	secrets := c.local.Secrets() // the worker has masked its own
	hide := []*string{&b.Reply.Text, &b.Reply.Detail, &b.Reply.Message}
	for i := range b.Results {
		hide = append(hide, &b.Results[i].Summary, &b.Results[i].Output)
	}
	for _, said := range hide {
		*said = secret.Mask(*said, secrets)
	}
	if log != "" {
		file, err := proc.NewLog(log, secrets)
		if err == nil { // a log that cannot be written must not cost the turn's work
			_, _ = file.Write(b.log)
			_ = file.Close()
		}
		if len(b.patch) > 0 {
			_ = os.WriteFile(log+".patch", []byte(secret.Mask(string(b.patch), secrets)), 0o600)
		}
	}
	return b, c.refStore.end(ctx, k.id)
}

// warn tells the owner something, unless it was the last thing said.
func (c *coordinator) warn(said string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if said != c.lastWarning {
		c.lastWarning = said
		fmt.Fprintln(c.stderr, "ralph-fleet:", text.Plain(said))
	}
}
