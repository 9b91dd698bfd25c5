package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"ralph/internal/agent"
	"ralph/internal/git"
	"ralph/internal/secret"
	"ralph/internal/text"
	"ralph/internal/worker"
)

// deliveryTime is how long a worker holds a turn's work for a remote that is away.
const deliveryTime = 15 * time.Minute

// A job is one try at a ticket, on this worker.
type job struct {
	*server
	transport
	heartbeat
	id      string // of its workflow
	project *project
	order   bundle
}

// serve is the one activity. It returns the bundle of its answer.
func (w *server) serve(ctx context.Context, t ticket) (git.ID, error) {
	if t.Version != w.Version {
		return "", temporal.NewNonRetryableApplicationError(otherVersion(w.workerInfo, t.Version).Error(), "", nil)
	}
	info := activity.GetInfo(ctx)
	j := &job{server: w, id: info.WorkflowExecution.ID}
	// Work that is stopped is still handed in. Work that has gone elsewhere is dropped.
	ctx, drop := context.WithCancelCause(ctx)
	defer drop(nil)
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(w.stopping, func() { stop(errors.New("it was stopped")) })()
	go j.heartbeat.run(ctx, w.temporal, info.TaskToken, stop, drop)

	began := time.Now()
	w.log.Printf("%s: started", text.Plain(j.id))
	id, err := j.do(ctx, working, t, info.Attempt > 1)
	if err != nil {
		// This text enters Temporal's history.
		said := secret.Mask(fmt.Sprintf("on the worker %s: %v", w.Name, err), secret.InEnv(os.Environ()))
		w.log.Printf("%s: failed %s", text.Plain(j.id), text.Plain(said))
		return "", temporal.NewApplicationErrorWithOptions(said, "", temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	}
	w.log.Printf("%s: answered after %s", text.Plain(j.id), time.Since(began).Round(time.Millisecond))
	return id, nil
}

func otherVersion(w workerInfo, ours string) error {
	return fmt.Errorf("the worker %s is ralph-fleet %s, and the coordinator is %s: run the same version on both", w.Name, w.Version, ours)
}

// do fetches the order, runs it, and pushes the answer, whose id it returns. The end of working
// stops the run and still hands it in; the end of ctx drops it.
func (j *job) do(ctx, working context.Context, t ticket, retried bool) (id git.ID, err error) {
	if j.project, err = j.server.project(working, t); err != nil {
		return "", err
	}
	j.transport = transport{j.project.remoteLink, t.Folder}
	if retried { // the last try may have failed only to report
		if id, err = j.unreportedAnswer(working); id != "" || err != nil {
			return id, err
		}
	}
	if j.order, err = j.project.receiveOrder(working, j.transport, t.Order); err != nil {
		return "", err
	}
	log := filepath.Join(j.logs(), rand.Text())
	defer func() { _, _ = os.Remove(log), os.Remove(log+".patch") }()
	run := j.check
	if j.order.Turn != nil {
		run = j.turn
	}
	reply, err := run(working, log)
	if err != nil {
		return "", err
	}
	// Either file may be missing.
	written, _ := os.ReadFile(log)
	reply.log = append(reply.log, written...)
	reply.patch, _ = os.ReadFile(log + ".patch")
	if id, err = pack(ctx, j.repo, reply, j.order.files); err != nil {
		return "", err
	}
	return id, j.deliver(ctx, id)
}

// deliver pushes the answer. A turn costs too much to do again, so its answer waits up to deliveryTime for the remote.
func (j *job) deliver(ctx context.Context, id git.ID) error {
	giveUp := time.Now().Add(deliveryTime)
	for wait := heartbeatInterval; ; wait = min(2*wait, heartbeatTimeout) {
		err := j.send(ctx, map[kind]git.ID{answer: id})
		if err == nil || j.order.Turn == nil || j.stopping.Err() != nil || time.Now().After(giveUp) {
			return err
		}
		j.log.Printf("%s: waiting, as %s", text.Plain(j.id), text.Plain(err.Error()))
		j.setActivity(j.order.Key, "Waiting, as "+err.Error())
		if !pause(ctx, wait) {
			return err
		}
	}
}

func (j *job) heading(lane int) []byte {
	return fmt.Appendf(nil, "ralph: on the worker %s, lane %d\n", j.Name, lane)
}

func (j *job) check(ctx context.Context, log string) (b bundle, err error) {
	c := *j.order.Check
	if c.Lane, err = j.gates.take(ctx, 0); err != nil {
		return b, err
	}
	defer j.gates.give(c.Lane)
	c.Log, b.tree, b.log = log, c.Tree, j.heading(c.Lane)
	b.Results, err = j.project.local.Check(ctx, c)
	if errors.Is(context.Cause(ctx), errCancelled) {
		b.Results, err = nil, nil // only its log is still wanted
	}
	return b, err
}

func (j *job) turn(ctx context.Context, log string) (b bundle, err error) {
	t := *j.order.Turn
	at := parseSession(t.Session)
	if t.FollowUp == "" || at.worker != j.Name || at.lane > j.options.Jobs {
		at, t.FollowUp, t.Spent = session{}, "", agent.Usage{} // the whole prompt has the correction too
	}
	if t.Lane, err = j.turns.take(ctx, at.lane); err != nil {
		return b, err
	}
	defer j.turns.give(t.Lane)
	t.Session, t.Log = at.id, log
	r, err := j.project.local.Turn(ctx, t, worker.Listener{Gate: j.askGates, Activity: func(line string) { j.setActivity(j.order.Key, line) }})
	if err != nil {
		return b, err
	}
	if r.Session == "" {
		r.Session = at.id
	}
	r.Session = session{j.Name, t.Lane, r.Session}.String()
	if r.End == agent.Unavailable {
		r.Detail = fmt.Sprintf("on the worker %s: %s", j.Name, r.Detail)
	}
	r.Tree, r.Withheld, err = withhold(ctx, j.repo, j.project.local.Secrets(), t.Tree, r.Tree)
	b = bundle{manifest: manifest{Reply: r}, tree: r.Tree, log: j.heading(t.Lane)}
	for _, why := range r.Withheld {
		b.log = fmt.Appendf(b.log, "ralph: a change stayed on the worker: %s\n", why)
	}
	return b, err
}

// askGates passes `ralph gate` on to the coordinator, which has the rules and
// the baseline results, and remembers a pass for the landing.
func (j *job) askGates(ctx context.Context, tree git.ID) (ok bool, report string) {
	_, leaks, err := withhold(ctx, j.repo, j.project.local.Secrets(), j.order.tree, tree)
	if len(leaks) > 0 {
		return false, strings.Join(leaks, "\n")
	}
	var v bundle
	if err == nil {
		v, err = j.verdictOn(ctx, tree)
	}
	if err != nil {
		return false, "The gates could not be run: " + err.Error()
	}
	return v.Green, v.Report
}

// verdictOn sends tree to the coordinator as a question, and waits for its verdict.
func (j *job) verdictOn(ctx context.Context, tree git.ID) (v bundle, err error) {
	asked, err := pack(ctx, j.repo, bundle{manifest: manifest{Nonce: rand.Text()}, tree: tree}, j.order.files)
	if err != nil {
		return v, err
	}
	if err := j.send(ctx, map[kind]git.ID{question: asked}); err != nil {
		return v, err
	}
	o := client.StartWorkflowOptions{ID: questionID(j.id, asked), TaskQueue: j.queue, WorkflowExecutionTimeout: j.order.Turn.Timeout}
	if err := launch(ctx, j.temporal, o, questionWorkflow); err != nil {
		return v, err
	}
	j.ask(asked)
	defer j.ask("")
	id, err := outcome(ctx, j.temporal, o.ID)
	if err != nil {
		return v, err
	}
	return j.receive(ctx, verdict, id)
}

func questionID(job string, asked git.ID) string { return job + "/" + string(asked) }
