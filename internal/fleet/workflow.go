package fleet

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/grpc/codes"

	"ralph/internal/git"
)

// The names that Temporal knows.
const (
	helloWorkflow    = "ralph.hello"
	jobWorkflow      = "ralph.job"
	questionWorkflow = "ralph.question"
	jobActivity      = "ralph.serve"
	verdictSignal    = "verdict"
)

const (
	// heartbeatInterval is how often a worker reports, and so how fast activity and a stop travel.
	heartbeatInterval = time.Second
	// heartbeatTimeout is how long a worker may go unheard before its job goes elsewhere.
	heartbeatTimeout = 15 * time.Second
	// tries is how many workers may die of a job, or fail to run it.
	tries = 5
	// longestJob is there because Temporal wants a bound. The run's own timeouts come first.
	longestJob = 7 * 24 * time.Hour
)

// A ticket is all that Temporal learns of a job.
type ticket struct {
	Version string `json:"version"`
	Remote  string `json:"remote"`
	Workdir string `json:"workdir,omitempty"` // from the repository's root
	Folder  string `json:"folder"`            // of the job's refs
	Order   git.ID `json:"order"`             // the bundle that says what to do
	Holder  string `json:"holder,omitempty"`  // the worker that has the conversation
}

// A workerInfo is a worker's answer to hello.
type workerInfo struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// hello shows that a worker is on the queue. It needs no free lane, and Temporal's
// own list of pollers keeps a dead worker for minutes.
func (w workerInfo) hello(workflow.Context) (workerInfo, error) { return w, nil }

// ownQueue is the task queue that only the named worker takes from.
func ownQueue(queue, name string) string { return queue + "@" + name }

// serveJob has a ticket served, by its holder if that is alive, and returns the answer's bundle.
func serveJob(ctx workflow.Context, t ticket) (answer git.ID, err error) {
	anyone := workflow.ActivityOptions{
		StartToCloseTimeout: longestJob, HeartbeatTimeout: heartbeatTimeout, WaitForCancellation: true, DisableEagerExecution: true,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, BackoffCoefficient: 1, MaximumAttempts: tries},
	}
	on := func(o workflow.ActivityOptions) error {
		return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, o), jobActivity, t).Get(ctx, &answer)
	}
	if t.Holder != "" {
		holder := anyone
		holder.TaskQueue = ownQueue(workflow.GetInfo(ctx).TaskQueueName, t.Holder)
		holder.ScheduleToStartTimeout, holder.RetryPolicy = heartbeatTimeout, &temporal.RetryPolicy{MaximumAttempts: 1}
		if err = on(holder); err == nil || ctx.Err() != nil {
			return answer, err
		}
	}
	err = on(anyone)
	return answer, err
}

// awaitVerdict carries the coordinator's answer to `ralph gate` back to the worker that waits for it.
func awaitVerdict(ctx workflow.Context) (verdict git.ID, _ error) {
	workflow.GetSignalChannel(ctx, verdictSignal).Receive(ctx, &verdict)
	return verdict, nil
}

// retry calls f until it gets through to the server, or ctx is done.
func retry(ctx context.Context, f func() error) error {
	for {
		err := f()
		if err == nil || is[*temporal.WorkflowExecutionError](err) {
			return err
		}
		switch code := serviceerror.ToStatus(err).Code(); {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case code != codes.Unavailable && code != codes.DeadlineExceeded && code != codes.Canceled && code != codes.ResourceExhausted &&
			!errors.Is(err, context.DeadlineExceeded):
			return err
		}
		pause(ctx, heartbeatInterval)
	}
}

// launch starts a workflow, unless its id has been used.
func launch(ctx context.Context, c client.Client, o client.StartWorkflowOptions, name string, args ...any) error {
	o.WorkflowIDReusePolicy = enums.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
	return retry(ctx, func() error {
		_, err := c.ExecuteWorkflow(ctx, o, name, args...)
		return err
	})
}

// outcome waits for the bundle that a workflow returns.
func outcome(ctx context.Context, c client.Client, id string) (bundle git.ID, err error) {
	err = retry(ctx, func() error { return c.GetWorkflow(ctx, id, "").Get(ctx, &bundle) })
	return bundle, err
}
