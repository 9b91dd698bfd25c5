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
	if v.Refusal != "" {
		return Check{Outcome: Fail, Remedy: Mend, Reason: v.Refusal}, err
	}
	return pass, err
}
