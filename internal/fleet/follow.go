package fleet

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"ralph/internal/git"
	"ralph/internal/secret"
)

const (
	// stopTime is how long a job that is stopped has to hand in its work: enough to find its worker dead.
	stopTime = heartbeatTimeout + 5*time.Second
	// pingAfter is how long a job may be on no worker before its queue is pinged.
	pingAfter = 5 * time.Second
)

// withGrace returns a context that ends d after ctx does.
func withGrace(ctx context.Context, d time.Duration) (context.Context, context.CancelCauseFunc) {
	longer, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		select {
		case <-longer.Done():
		case <-ctx.Done():
			pause(longer, d)
			cancel(context.Cause(ctx))
		}
	}()
	return longer, cancel
}

// follow waits for a job's workflow, having started it if there is a ticket.
// When ctx is done it cancels the workflow, and waits for what that hands in.
func (c *coordinator) follow(ctx context.Context, k *call, t *ticket) (git.ID, error) {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	following, end := withGrace(ctx, stopTime)
	defer end(nil)
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	helpers.Go(func() { c.watch(watching, k, end) })

	if t != nil {
		if err := launch(following, c.temporal, client.StartWorkflowOptions{ID: k.id, TaskQueue: k.queue}, jobWorkflow, *t); err != nil {
			return "", err
		}
	}
	helpers.Go(func() {
		select {
		case <-following.Done():
		case <-ctx.Done(): // a failure shows in the outcome
			_ = retry(following, func() error { return c.temporal.CancelWorkflow(following, k.id, "") })
		}
	})
	return outcome(following, c.temporal, k.id)
}

// watch polls a job's heartbeats, and passes its activity and its questions on to the engine.
// It calls giveUp once the job has had no server or no worker for c.patience.
func (c *coordinator) watch(ctx context.Context, k *call, giveUp context.CancelCauseFunc) {
	var said string
	var answered git.ID
	for lastHealthy := time.Now(); pause(ctx, heartbeatInterval); {
		p, running := c.progress(ctx, k.id)
		if running {
			if line := p.activity(k.key); line != said && k.listener.Activity != nil {
				said = line
				k.listener.Activity(secret.Mask(line, c.local.Secrets()))
			}
			// An answer that does not get through is given again, and green is remembered.
			if p.Question != "" && p.Question != answered && c.answer(ctx, k, p.Question) == nil {
				answered = p.Question
			}
		} else if time.Since(lastHealthy) < pingAfter {
			continue
		} else if err := c.ping(ctx, k.queue); ctx.Err() != nil {
			return
		} else if err != nil && time.Since(lastHealthy) >= c.patience {
			giveUp(err)
			return
		} else if err != nil {
			what, _, _ := strings.Cut(err.Error(), ": ")
			c.warn(fmt.Sprintf("%s: waiting for up to %s (--patience)", what, c.patience))
			continue
		}
		lastHealthy = time.Now()
	}
}

// progress returns a job's last heartbeat, if a worker has the job.
func (c *coordinator) progress(ctx context.Context, id string) (p progress, running bool) {
	ctx, cancel := context.WithTimeout(ctx, pingAfter)
	defer cancel()
	seen, err := c.temporal.DescribeWorkflow(ctx, id, "")
	if err != nil { // ping tells why
		return p, false
	}
	for _, a := range seen.RawResponse.GetPendingActivities() {
		if a.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			_ = converter.GetDefaultDataConverter().FromPayloads(a.GetHeartbeatDetails(), &p) // it has none at first
			return p, true
		}
	}
	return p, false
}

// answer has the engine judge a tree for the agent that typed `ralph gate`.
func (c *coordinator) answer(ctx context.Context, k *call, asked git.ID) error {
	b, err := k.receive(ctx, question, asked)
	if err != nil {
		return err
	}
	v := bundle{manifest: manifest{Report: "The gates cannot be asked for in this turn."}, tree: b.tree}
	if k.listener.Gate != nil {
		v.Green, v.Report = k.listener.Ask(ctx, b.tree)
	}
	id, err := pack(ctx, k.repo, v, b.files)
	if err != nil {
		return err
	}
	if err := k.send(ctx, map[kind]git.ID{verdict: id}); err != nil {
		return err
	}
	err = c.temporal.SignalWorkflow(ctx, questionID(k.id, asked), "", verdictSignal, id)
	if is[*serviceerror.NotFound](err) { // an earlier coordinator answered it
		return nil
	}
	return err
}

// ping checks that a worker of this version is on a queue. All who ask at about one time share one answer.
func (c *coordinator) ping(ctx context.Context, queue string) error {
	c.mu.Lock()
	lastPing := c.lastPing[queue]
	c.mu.Unlock()
	if time.Since(lastPing) < pingAfter {
		return nil
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case r := <-c.pinging.DoChan(queue, func() (any, error) { return nil, c.hello(queue) }):
		return r.Err
	}
}

// hello asks a worker on the queue for its version, and fails if none answers or the version differs.
func (c *coordinator) hello(queue string) error {
	ctx, cancel := context.WithTimeout(context.Background(), answerTimeout)
	defer cancel()
	o := client.StartWorkflowOptions{ID: "hello/" + rand.Text(), TaskQueue: queue, WorkflowExecutionTimeout: answerTimeout}
	run, err := c.temporal.ExecuteWorkflow(ctx, o, helloWorkflow)
	if err != nil {
		return c.noServer(err)
	}
	var info workerInfo
	switch err := run.Get(ctx, &info); {
	case errors.Is(err, context.DeadlineExceeded) || is[*serviceerror.DeadlineExceeded](err) || temporal.IsTimeoutError(err):
		return fmt.Errorf("no worker is on the task queue %q: start one with `ralph-fleet worker`, with the same --temporal, --namespace, --queue and --gate-queue", queue)
	case err != nil:
		return c.noServer(err)
	case info.Version != c.version:
		return otherVersion(info, c.version)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastPing[queue], c.lastWarning = time.Now(), ""
	return nil
}
