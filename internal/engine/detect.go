package engine

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
)

// detectGates looks for gates where the owner declared none. What an earlier
// invocation found stays, whatever agents have done to the project since.
func (e *Engine) detectGates(earlier *journal.State) error {
	if _, declared := e.settings.DeclaredGates(e.plan); declared {
		return nil
	}
	_, head, err := e.Repo.Head(context.TODO())
	if err != nil {
		return err
	}
	tree, err := e.TreeOf(head)
	if err != nil {
		return err
	}
	files, onDisk := e.Repo.FS(context.TODO(), tree), os.DirFS(e.Repo.Root)
	if e.settings.InPlace {
		files = onDisk
	}
	if earlier != nil && earlier.Start.Detected {
		e.detected, e.growing = earlier.Start.Gates, earlier.Start.Growing
	}
	e.detected = slices.Concat(e.detected, e.newGates(files))
	e.growing = e.growing || e.plan.DetectGates || (head == "" || onlyBundle(files)) && holdsNoProject(onDisk)
	switch {
	case len(e.detected) > 0 || e.growing:
		return nil
	case len(e.newGates(onDisk)) > 0:
		return Usagef("the project's files are not committed, so no lane would have them: commit them, or pass --in-place")
	}
	return Usagef("no gate was found, so nothing could check the work: pass --gate 'COMMAND', or set gate in ralph.toml; --no-gates runs unchecked")
}

// newGates returns the gates that files have besides those detected so far.
func (e *Engine) newGates(files fs.FS) []plan.Gate {
	gates, _ := gate.Detect(files, e.InRoot("."))
	return slices.DeleteFunc(gates, func(g plan.Gate) bool {
		return slices.ContainsFunc(e.detected, func(known plan.Gate) bool { return known.Command == g.Command })
	})
}

// onlyBundle reports whether all that has been committed is what `ralph plan` leaves in an empty folder.
func onlyBundle(files fs.FS) bool {
	entries, _ := fs.ReadDir(files, ".")
	return len(entries) == 1 && entries[0].Name() == ".ralph"
}

// Unbuilt reports whether the checkout holds no project yet, and tree nothing but
// a bundle. A run that starts there detects its gates as the project appears.
func (c *Checkout) Unbuilt(tree git.ID) (bool, error) {
	empty, err := c.TreeOf("")
	return err == nil && (tree == empty || onlyBundle(c.Repo.FS(context.TODO(), tree))) && holdsNoProject(os.DirFS(c.Repo.Root)), err
}

// IsEmpty reports whether a run in dir would start a project from nothing.
func IsEmpty(dir string) bool { return holdsNoProject(os.DirFS(dir)) }

// holdsNoProject reports whether a folder has nothing but plans, notes, licences and hidden files.
func holdsNoProject(dir fs.FS) bool {
	err := fs.WalkDir(dir, ".", func(name string, d fs.DirEntry, err error) error {
		hidden := name != "." && strings.HasPrefix(path.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && d.IsDir():
			return fs.SkipDir
		case hidden, d.IsDir(), slices.Contains([]string{".md", ".txt", ".rst"}, path.Ext(name)), isPaperwork(d.Name()),
			slices.Contains([]string{"ralph.toml", "prd.json", "feature_list.json"}, d.Name()):
			return nil
		}
		return fs.ErrExist
	})
	return err == nil
}

// Bare reports whether the workdir holds no more in tree than a README, a licence and the like.
func (c *Checkout) Bare(tree git.ID) bool {
	workdir, err := fs.Sub(c.Repo.FS(context.TODO(), tree), c.InRoot("."))
	return err == nil && holdsNoProject(workdir)
}
