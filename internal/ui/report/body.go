package report

import (
	"context"
	"html/template"
	"io"
	"os"
	"strings"

	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
	"ralph/internal/ui"
)

// A budget shares some bytes of the page among its items, within bounds for each.
type budget struct{ page, least, most int }

func (b budget) each(items int) int { return min(max(b.page/max(items, 1), b.least), b.most) }

// A body is the inside of an item.
type body struct {
	About    string
	News     []ui.News
	Output   string // the end of what its last gates printed
	Unlanded bool
	Diff     template.HTML
	NoDiff   string // why there is none
}

func addBodies(ctx context.Context, rows []*row, h *history, dir string, repo *git.Repo) {
	outputs := budget{page: 2 << 20, least: 256, most: 16 << 10}
	for _, r := range rows {
		it, story := r.Item, h.story(r.Item)
		r.Body = &body{
			About: ui.Join(" · ", it.Commit.Short(), ui.Budgets(&h.State, it), ui.TokenKinds(it.Usage)),
			News:  story.news, Unlanded: it.State != plan.Done && it.ID != "",
		}
		if story.check != nil {
			r.Body.Output = tail(dir, story.check.Log, outputs.each(len(rows)))
		}
	}
	if repo != nil {
		addDiffs(ctx, rows, repo, h.PlanFiles)
	}
}

// addDiffs shows each change once, at the first item that has it. The plan files are
// left out: the page says all that they do.
func addDiffs(ctx context.Context, rows []*row, repo *git.Repo, planFiles []string) {
	var spans []git.Span
	shownAt := map[git.Span]*row{}
	for _, r := range rows {
		span := git.Span{From: r.Item.Before, To: r.Item.After}
		if r.Item.State != plan.Done {
			span = git.Span{From: r.Item.Task.From, To: r.Item.Task.Tree}
		}
		switch first := shownAt[span]; {
		case span.To == "" || span.To == span.From:
		case first != nil:
			r.Body.NoDiff = "Done in one change with " + first.Label + "."
		default:
			spans, shownAt[span] = append(spans, span), r
		}
	}
	diffs := budget{page: 8 << 20, least: 512, most: 256 << 10}
	patches, err := repo.Patches(ctx, spans, diffs.each(len(spans)), planFiles...)
	for i, patch := range patches {
		switch b := shownAt[spans[i]].Body; {
		case patch != "":
			b.Diff = colourDiff(patch)
		case err != nil:
			b.NoDiff = "The diff could not be read: " + text.OneLine(err.Error(), 400)
		default:
			b.NoDiff = "Git no longer has this change, or it changed no code."
		}
	}
}

// colourDiff marks up a unified diff. It is written by hand for speed: a
// template's action for each line would be most of a large report's time.
func colourDiff(patch string) template.HTML {
	var out strings.Builder
	inHunk := false
	for line := range strings.Lines(patch) {
		class, line := "", text.Plain(strings.TrimSuffix(line, "\n"))
		switch {
		case strings.HasPrefix(line, "diff --git "):
			class, line, inHunk = "file", fileName(line), false
		case strings.HasPrefix(line, "@@"):
			class, inHunk = "hunk", true
		case !inHunk && (strings.HasPrefix(line, "index ") || strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			continue
		case !inHunk || strings.HasPrefix(line, "["):
			class = "hunk"
		case strings.HasPrefix(line, "+"):
			class = "add"
		case strings.HasPrefix(line, "-"):
			class = "del"
		}
		out.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(line) + "\n</span>")
	}
	return template.HTML(out.String()) //nolint:gosec // every line is escaped above
}

// fileName shortens a diff's header to its path, unless that has two.
func fileName(header string) string {
	paths := strings.TrimPrefix(header, "diff --git ")
	if path := strings.TrimPrefix(paths[:len(paths)/2], "a/"); paths == "a/"+path+" b/"+path {
		return path
	}
	return paths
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
