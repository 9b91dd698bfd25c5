// Package runtest opens a run on a real repository, for the tests of its parts.
package runtest

import (
	"context"
	"errors"
	"testing"

	"ralph/internal/checkout"
	"ralph/internal/format"
	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/journal"
	"ralph/internal/runlog"
	"ralph/internal/source"
)

// Plan has two open items.
const Plan = `[{"id": "A", "title": "One", "passes": false},
{"id": "B", "title": "Two", "passes": false}]
`

// A Run is on the branch "work", and has read no plan yet.
type Run struct {
	*gittest.Repo
	Checkout *checkout.Checkout
	Log      *runlog.Log
	Source   *source.Source
}

// New commits a plan and more files, given as path, content, path, content, …, and opens a run of that plan.
func New(t *testing.T, name, content string, files ...string) *Run {
	t.Helper()
	r := &Run{Repo: gittest.New(t)}
	r.Commit("start", append(files, name, content)...)
	r.Git("switch", "--quiet", "--create", "work")
	found, err := format.Find(r.Dir, name)
	r.Must(err)
	r.Checkout, err = checkout.Open(t.Context(), r.Dir, false, true)
	r.Must(err)
	r.Log, err = runlog.Open(r.Checkout.Repo, r.Checkout.Home, "run", nil)
	r.Must(err)
	t.Cleanup(func() { r.Must(errors.Join(r.Log.Close(), r.Checkout.Close())) })
	r.Source, err = source.New(r.Checkout, found.Format, found.Plan, true)
	r.Must(err)
	r.Must(r.Source.Adopt(t.Context(), found.Plan))
	r.Must(r.Log.Append(t.Context(), journal.Event{Type: journal.Created, Run: &journal.Run{ID: "run", Branch: "work"}}))
	r.Must(r.Log.Append(t.Context(), journal.Event{Type: journal.Started, Start: &journal.Start{Commit: true}}))
	return r
}

// Must fails the test on an error.
func (r *Run) Must(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// With returns tree with a file written.
func (r *Run) With(tree git.ID, name, content string) git.ID {
	r.T.Helper()
	tree, err := r.Checkout.Write(r.T.Context(), tree, map[string][]byte{name: []byte(content)})
	r.Must(err)
	return tree
}

// Snapshot stores the checkout as it is.
func (r *Run) Snapshot(context.Context) (git.ID, error) {
	index := r.Git("write-tree")
	defer r.Git("read-tree", "--reset", index)
	r.Git("add", "--all")
	return git.ID(r.Git("write-tree")), nil
}
