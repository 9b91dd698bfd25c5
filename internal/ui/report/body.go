package report

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/format"
	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A budget divides page bytes among the items, giving each between least and most.
type budget struct{ page, least, most int }

func (b budget) each(items int) int { return min(max(b.page/max(items, 1), b.least), b.most) }

// A body is what an item shows when it is expanded.
type body struct {
	About    string
	Criteria []string
	Asked    string // all that the plan says of it, if it has no criteria
	Remarks  []ui.Remark
	News     []ui.News
	Output   string // the end of what its last gates printed
	Unlanded bool
	Change   change
}

func addBodies(ctx context.Context, rows []*row, h *history, dir string, repo *git.Repo) {
	outputs := budget{page: 2 << 20, least: 256, most: 16 << 10}
	for _, r := range rows {
		it, story := r.Item, h.story(r.Item)
		r.Body = &body{
			About:   ui.Join(" · ", it.Commit.Short(), ui.Budgets(&h.State, it), ui.TokenKinds(it.Usage)),
			Remarks: ui.RemarksOn(it), News: story.news, Unlanded: it.State != plan.Done && it.ID != "",
		}
		if story.check != nil {
			r.Body.Output = tail(dir, story.check.Log, outputs.each(len(rows)))
		}
	}
	if repo == nil || len(rows) == 0 {
		return
	}
	specs := planItems(ctx, repo, &h.State)
	for _, r := range rows {
		spec := specs[r.Item.Key]
		if r.Body.Criteria = spec.Criteria; len(spec.Criteria) == 0 {
			r.Body.Asked = text.Head(strings.TrimSpace(spec.Body), outputs.each(len(rows)))
		}
	}
	addChanges(ctx, rows, repo, h.PlanFiles)
}

// planItems returns the items of the run's plan by their keys, or none if it can no longer be read.
func planItems(ctx context.Context, repo *git.Repo, s *journal.State) map[string]plan.Item {
	reader, name := format.Named(s.Format), s.Path
	workdir, err := fs.Sub(repo.FS(ctx, s.Verified), path.Clean(s.Workdir))
	if reader == nil || s.Verified == "" || err != nil {
		return nil
	}
	if filepath.IsAbs(name) {
		workdir, name = os.DirFS(filepath.Dir(name)), filepath.Base(name)
	}
	data, _ := fs.ReadFile(workdir, name) // a plan that is a folder has none
	items := map[string]plan.Item{}
	for _, it := range reader.Parse(name, data, workdir).Items {
		items[it.Key] = it
	}
	return items
}

// tail returns the end of a file in the run's folder, or "" if it is gone.
func tail(dir, name string, limit int) string {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	_, _ = file.Seek(-int64(limit)-1, io.SeekEnd) // a shorter file stays at its start
	data, _ := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	return strings.TrimSpace(text.Plain(text.Tail(string(data), limit)))
}
