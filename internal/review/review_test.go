package review

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"ralph/internal/agent"
	"ralph/internal/plan"
	"ralph/internal/worker"
	"ralph/internal/workflow"
)

func said(message string) worker.Reply {
	return worker.Reply{Result: agent.Result{End: agent.Finished, Text: message}}
}

func TestOnlyAPlainApprovalApproves(t *testing.T) {
	crashed := said("<promise>APPROVE</promise>")
	crashed.End = agent.Crashed
	for name, c := range map[string]struct {
		reply    worker.Reply
		approved bool
		outcome  workflow.Outcome
		findings int
	}{
		"an approval":                 {said("[minor] A: a typo\n<promise>APPROVE</promise>"), true, workflow.Pass, 0},
		"one with a blocking finding": {said("[blocking] A: wrong\n<promise>APPROVE</promise>"), false, workflow.Pass, 1},
		"a bare rejection":            {said("<promise>REJECT</promise>"), false, workflow.Pass, 1},
		"no promise":                  {said("Looks good."), false, workflow.Remind, 0},
		"a crash":                     {crashed, false, workflow.Remind, 0},
	} {
		if o, v := Read(workflow.Validate, c.reply, []string{"A"}); o.Approved != c.approved || v.Outcome != c.outcome || len(o.Findings()) != c.findings {
			t.Errorf("%s: got %+v and %+v", name, o, v)
		}
	}
}

func TestNoBlockingFindingIsDroppedAndNoItemPassesBesideAGeneralOne(t *testing.T) {
	for seed := range uint64(200) {
		r, b, message := rand.New(rand.NewPCG(seed, 0)), Batch{}, ""
		for _, id := range []string{"A", "B", "C"}[:1+r.IntN(3)] {
			b.Items = append(b.Items, plan.Item{ID: id, Key: id})
		}
		want := 1 + r.IntN(3)
		for i := range want {
			message += fmt.Sprintf("[blocking] %sfault %d\n", []string{"A: ", "B: ", "Z: ", ""}[r.IntN(4)], i)
		}
		o, _ := Read(workflow.Validate, said(message+"<promise>REJECT</promise>"), b.IDs())
		results, general := b.Sort(o)
		got := len(general)
		for _, result := range results {
			if got += len(result.Findings); len(result.Findings) == 0 && len(general) > 0 {
				t.Errorf("seed %d: %s passed beside %q", seed, result.Key, general)
			}
		}
		if got != want {
			t.Errorf("seed %d: %d findings are left of:\n%s", seed, got, message)
		}
	}
}
