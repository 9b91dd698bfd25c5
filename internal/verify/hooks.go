package verify

import "context"

// checkHooks has the project's own commit checks judge the work.
func (x *verification) checkHooks(ctx context.Context) (Check, error) {
	if x.Hooks == nil {
		return pass, nil
	}
	v, err := x.Hooks.Check(ctx, x.Item, x.Commit, x.Changes)
	if v.Warning != "" {
		x.warnf("%s", v.Warning)
	}
	switch {
	case v.Refusal != "":
		return Check{Outcome: Fail, Remedy: Mend, Reason: v.Refusal}, err
	case v.Fixes != "" && !x.Advised:
		return Check{Outcome: Fail, Remedy: Advise, Reason: v.Fixes}, err
	case v.Fixes != "":
		x.warnf("The project's commit checks pass, but change files. Those changes do not land with the work.")
	}
	return pass, err
}
