package report

import (
	"cmp"
	"context"
	"html/template"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/plan"
	"ralph/internal/text"
)

const (
	// fileBytes is the most that one file's diff takes of the page.
	fileBytes = 64 << 10
	// bytesPerFile is how much of an item's share it takes to list one more file.
	bytesPerFile = 512
)

// A change is an item's diff, file by file.
type change struct {
	Files   []file
	LeftOut int    // files
	None    string // why there are no files
}

type file struct {
	git.FileDiff
	HeldFor bool // the item was held for it
	Lines   template.HTML
}

// addChanges adds each diff to the first item that has it. It leaves out the plan files, whose content the page already
// shows.
func addChanges(ctx context.Context, rows []*row, repo *git.Repo, planFiles []string) {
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
			r.Body.Change.None = "Done in one change with " + first.Label + "."
		default:
			spans, shownAt[span] = append(spans, span), r
		}
	}
	room := budget{page: 8 << 20, least: 512, most: 256 << 10}.each(len(spans))
	err := repo.EachDiff(ctx, spans, min(room, fileBytes), planFiles, func(i int, diffs []git.FileDiff) {
		r := shownAt[spans[i]]
		r.Body.Change = newChange(diffs, r, room)
	})
	for _, r := range shownAt {
		if c := &r.Body.Change; c.Files == nil && err != nil {
			c.None = "The diff could not be read: " + text.OneLine(err.Error(), 400)
		} else if c.Files == nil {
			c.None = "Git no longer has this change, or it changed no code."
		}
	}
}

// newChange fits an item's diffs into room bytes. The files that it was held for come first, and truncated ones last.
// Short files get their room before long ones.
func newChange(diffs []git.FileDiff, r *row, room int) (c change) {
	for _, d := range diffs {
		c.Files = append(c.Files, file{FileDiff: d})
	}
	if r.Held {
		markHeldFor(c.Files, r.Why)
	}
	rank := func(f file) int { return slices.Index([]bool{f.HeldFor, !f.Cut, true}, true) }
	slices.SortStableFunc(c.Files, func(a, b file) int { return cmp.Compare(rank(a), rank(b)) })
	c.Files = c.Files[:min(len(c.Files), room/bytesPerFile)]
	c.LeftOut = len(diffs) - len(c.Files)

	byClaim := make([]*file, len(c.Files))
	for i := range c.Files {
		byClaim[i] = &c.Files[i]
	}
	slices.SortStableFunc(byClaim, func(a, b *file) int { return cmp.Compare(len(a.Patch), len(b.Patch)) })
	for i, f := range byClaim {
		if share := room / (len(byClaim) - i); len(f.Patch) > share && (!f.HeldFor || len(f.Patch) > room) {
			f.Patch, f.Cut = f.Patch[:strings.LastIndexByte(f.Patch[:share], '\n')+1], true
		}
		room -= len(f.Patch)
		f.Lines, f.Patch = colour(f.Patch), ""
	}
	return c
}

// markHeldFor marks the files that the reason names. If it names none it is about tests, and the test files that lost
// lines are marked.
func markHeldFor(files []file, why string) {
	words := strings.FieldsFunc(why, func(r rune) bool { return strings.ContainsRune(" \n`'\",:;()", r) })
	for i, f := range files {
		files[i].HeldFor = slices.Contains(words, f.Path) || slices.Contains(words, f.Path+".")
	}
	if !slices.ContainsFunc(files, func(f file) bool { return f.HeldFor }) {
		for i, f := range files {
			files[i].HeldFor = f.Removed > 0 && ecosystem.IsTest(f.Path)
		}
	}
}

// colour marks up a file's diff. It is written by hand for speed: a
// template's action for each line would be most of a large report's time.
func colour(patch string) template.HTML {
	var out strings.Builder
	for line := range strings.Lines(patch) {
		class := "hunk"
		switch line[0] {
		case '+':
			class = "add"
		case '-':
			class = "del"
		case ' ':
			class = ""
		}
		out.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(text.Plain(strings.TrimSuffix(line, "\n"))) + "\n</span>")
	}
	return template.HTML(out.String()) //nolint:gosec // every line is escaped above
}
