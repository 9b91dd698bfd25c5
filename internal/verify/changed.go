package verify

import (
	"bytes"
	"context"
	"slices"

	"ralph/internal/evidence"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/text"
)

// checkChangedGates runs each gate that the work changed as it was: with the new
// tests, or else whole, with the old ones.
func (x *verification) checkChangedGates(ctx context.Context) (Check, error) {
	for _, s := range slices.Backward(x.subjects) {
		x.report.Changed.Gates = append(x.report.Changed.Gates, pathsOf(s.parts)...)
		parts := filter(s.parts, func(p gate.Part) bool { return !x.allowed.part(p.Path) })
		if s.pending() && !green(s.before) && !x.isGate(s.gate) {
			// The item that is to turn it green may well need the recipes and settings that it shares with others.
			parts = filter(parts, func(p gate.Part) bool { return p.Role == gate.Script })
		}
		if len(parts) == 0 {
			continue
		}
		kept := evidence.Retained{Paths: pathsOf(parts), Command: s.gate.Command, Unmet: !green(s.after)}
		if !s.pending() {
			r, err := x.asItWas(ctx, s, nil, parts)
			if err == nil && conclusive(r) && !x.suffices(s.before, r) {
				kept.Paths = union(kept.Paths, x.work.tests)
				r, err = x.asItWas(ctx, s, x.work.tests, parts)
			}
			if err != nil {
				return Check{}, err
			} else if !x.suffices(s.before, r) {
				return object(r, Approval, "`%s` passes only because %s changed. As that gate was before, it %s.",
					s.gate.Command, gate.Some(pathsOf(parts)), fails(r)), nil
			}
		}
		if needed, err := x.needsRetaining(ctx, s, parts); err != nil {
			return Check{}, err
		} else if needed {
			x.retain(kept)
		}
	}
	return pass, nil
}

// needsRetaining reports whether the old parts must go on judging later work. Two changes
// cost no such run: a move within the gate, and plain steps added to a file of which an
// older version is retained already.
func (x *verification) needsRetaining(ctx context.Context, s *subject, parts []gate.Part) (bool, error) {
	newParts, err := gate.AsItWas(x.Repo.FS(ctx, x.Tree), x.Repo.FS(ctx, x.Base), x.trees.workdir(), s.gate.Command, x.work.paths)
	if err != nil {
		return false, err
	}
	for _, p := range parts {
		i := slices.Index(x.work.paths, p.Path)
		if i < 0 {
			return true, nil
		}
		c := x.work.changes[i]
		moved := c.New.IsZero() && slices.ContainsFunc(x.work.changes, func(to git.Change) bool {
			return to.New == c.Old && slices.ContainsFunc(newParts, func(n gate.Part) bool { return n.Path == to.Path && n.Named })
		})
		older := slices.ContainsFunc(x.Retained, func(r evidence.Retained) bool {
			return r.Command == s.gate.Command && r.Tests == nil && slices.Contains(r.Paths, p.Path)
		})
		was, is, err := x.trees.readBoth(ctx, c)
		if err != nil {
			return false, err
		}
		if !moved && (!older || !onlyAddsSteps(was, is)) {
			return true, nil
		}
	}
	return false, nil
}

// steering matches a line that may decide whether other lines run, or what they mean.
var steering = text.Pattern(`\b(exit|return|exec|true|trap|alias|set|if\w*|cd|source|include|IGNORE|export)\b|\(\)|<<|^\s*[\w.-]+ *[:=]|^\s*[.:] |\|\|`)

// onlyAddsSteps reports whether a script has only gained lines, none of which can affect the others.
func onlyAddsSteps(old, now []byte) bool {
	added, kept := additions(old, now)
	return kept && !slices.ContainsFunc(added, steering().Match)
}

func onlyAdds(old, now []byte) bool {
	_, kept := additions(old, now)
	return kept
}

// additions returns the lines that now has besides those of old, and whether it has all of those, in their order.
func additions(old, now []byte) (added [][]byte, kept bool) {
	rest := slices.Collect(bytes.Lines(old))
	for line := range bytes.Lines(now) {
		if len(rest) > 0 && bytes.Equal(line, rest[0]) {
			rest = rest[1:]
		} else {
			added = append(added, line)
		}
	}
	return added, len(rest) == 0
}
