package bundle

import (
	"io/fs"
	"strings"
	"unicode"

	"ralph/internal/plan"
)

// lintLoop warns of a loop.md that an earlier loop left running.
func lintLoop(p *plan.Plan, workdir fs.FS) {
	for line := range strings.Lines(read(workdir, p.Files.Loop)) {
		if value, ok := strings.CutPrefix(line, "running:"); ok {
			if strings.EqualFold(strings.Trim(value, " \t\r\n\"'"), "true") {
				p.Warnf(0, "%s says that a loop is running: if none is, it is stale, so set running to false", p.Files.Loop)
			}
			return
		}
	}
}

// lintScoped holds the open items of a bundle that names its branch or its
// protected paths to that dialect's rules. Each fault is reported once.
func lintScoped(p *plan.Plan) {
	var misnamed, unscoped []*plan.Item
	for i := range p.Items {
		item := &p.Items[i]
		if item.State.Settled() {
			continue
		}
		if !isKebab(item.ID) {
			misnamed = append(misnamed, item)
		}
		if len(item.AllowedPaths) == 0 {
			unscoped = append(unscoped, item)
		}
	}
	if len(misnamed) > 0 {
		p.Unsoundf(misnamed[0].Line, `%s no kebab-case id: give each one such as "csv-export"`, plan.ItemsHave(misnamed))
	}
	if len(unscoped) > 0 {
		p.Unsoundf(unscoped[0].Line, "%s no allowed_paths, so any file may change: list the files and folders of each", plan.ItemsHave(unscoped))
	}
}

func isKebab(id string) bool {
	for word := range strings.SplitSeq(id, "-") {
		if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) && !unicode.IsDigit(r) }) {
			return false
		}
	}
	return true
}
