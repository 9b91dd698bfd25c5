package integrate

import (
	"context"

	"ralph/internal/git"
	"ralph/internal/source"
	"ralph/internal/text"
)

// A Preview is the commit that work would become.
type Preview struct {
	Base, Tree git.ID   // the tip's tree, and the commit's, with the tip's plan files
	LeftOut    []string // changed files that also hold uncommitted work of the owner's
}

// Preview returns what of the changes would be committed, if that is not the tree
// that they were made in: in place, the owner's uncommitted files stay out.
func (b *Branch) Preview(ctx context.Context, changes []git.Change) (*Preview, error) {
	if b.Snapshot == nil || !b.Commit {
		return nil, nil
	}
	tip, err := b.Checkout.TreeOf(ctx, b.Log.Head().Tip)
	if err != nil {
		return nil, err
	}
	p := &Preview{Base: tip}
	var clean []git.Change
	for _, c := range changes {
		switch committed, err := b.repo.Lookup(ctx, tip, c.Path); {
		case err != nil:
			return nil, err
		case committed == c.Old || committed.Mode == git.Dir:
			clean = append(clean, c)
		case committed != c.New:
			p.LeftOut = append(p.LeftOut, c.Path)
		}
	}
	p.Tree, err = b.repo.Edit(ctx, tip, clean...)
	return p, err
}

// commit commits what of the next verified tree belongs on the branch, or returns "" if nothing does.
func (b *Branch) commit(ctx context.Context, l Landing, parent, verified git.ID, message string) (git.ID, error) {
	if !b.Commit {
		return "", nil
	}
	h := b.Log.Head()
	tip, err := b.Checkout.TreeOf(ctx, h.Tip)
	if err != nil {
		return "", err
	}
	tree, err := b.committedCode(ctx, l, verified)
	if err != nil {
		return "", err
	}
	// Plan files that were kept on disk are committed with the work, and not before.
	private := func(f source.File) bool { return f.Ignored || f.OnDisk && l.Evidence == "" }
	if tree, err = b.Source.Copy(ctx, tree, verified, source.Written); err == nil {
		tree, err = b.Source.Copy(ctx, tree, tip, private)
	}
	if err != nil || tree == tip && (len(l.Done) == 0 || h.Plan.Path == "") {
		return "", err
	}
	return b.repo.Commit(ctx, tree, parent, message)
}

func (b *Branch) committedCode(ctx context.Context, l Landing, verified git.ID) (git.ID, error) {
	p, err := b.Preview(ctx, l.Changes)
	if p == nil || err != nil {
		return verified, err
	}
	if len(p.LeftOut) > 0 {
		err = b.Log.Warnf(ctx, "The agent changed files that held uncommitted work of yours, so they were not committed: %s.", text.Few(p.LeftOut, 5))
	}
	return p.Tree, err
}
