package verify

import (
	"context"

	"ralph/internal/gate"
	"ralph/internal/gatepool"
	"ralph/internal/git"
	"ralph/internal/plan"
)

// trials runs gates for one verification, and keeps what each said of each tree.
type trials struct {
	runner  Runner
	item    string
	commit  git.ID
	results map[resultKey]gate.Result
}

type resultKey struct {
	tree    git.ID
	command string
}

// result returns what a command said of a tree. It has no status if the command has not run there.
func (t *trials) result(tree git.ID, command string) gate.Result {
	return t.results[resultKey{tree, command}]
}

type runFunc func(context.Context, gatepool.Request) ([]gate.Result, error)

func (t *trials) request(tree git.ID, purpose string, gates []plan.Gate) gatepool.Request {
	return gatepool.Request{Item: t.item, Purpose: purpose, Commit: t.commit, Tree: tree, Gates: gates}
}

// ask returns one result for each gate. A gate that the runner left out gets
// one with no status, or that of the setup that failed.
func (t *trials) ask(ctx context.Context, run runFunc, request gatepool.Request) ([]gate.Result, error) {
	if len(request.Gates) == 0 {
		return nil, nil
	}
	given, err := run(ctx, request)
	if err != nil {
		return nil, err
	}
	results := make([]gate.Result, len(request.Gates))
	for i, g := range request.Gates {
		switch {
		case i < len(given) && given[i].Gate.Command == g.Command:
			results[i] = given[i]
		case len(given) > 0 && given[0].Status == gate.SetupFailed:
			results[i] = given[0]
		}
		if results[i].Gate = g; !conclusive(results[i]) {
			results[i].Tests = nil
		}
		// A gate that runs again, for the sake of a later one, does not undo what was judged.
		key := resultKey{request.Tree, g.Command}
		if _, known := t.results[key]; !known || request.Here {
			t.results[key] = results[i]
		}
	}
	return results, nil
}

// measure returns what gates say of a tree that may well be red.
func (t *trials) measure(ctx context.Context, tree git.ID, purpose string, gates []plan.Gate) ([]gate.Result, error) {
	return t.ask(ctx, t.runner.Measure, t.request(tree, purpose, gates))
}

// control returns what the last of gates says of a tree. Those before it run too,
// since it may need what they build. A red result of an earlier verification is
// not reused, so a flaky gate gets another chance.
func (t *trials) control(ctx context.Context, tree git.ID, gates []plan.Gate) (gate.Result, error) {
	key := resultKey{tree, gates[len(gates)-1].Command}
	if _, known := t.results[key]; !known {
		request := t.request(tree, "as it was", gates)
		for _, g := range gates {
			request.Tolerate = append(request.Tolerate, g.Command)
		}
		if _, err := t.ask(ctx, t.runner.Run, request); err != nil {
			return gate.Result{}, err
		}
	}
	return t.results[key], nil
}
