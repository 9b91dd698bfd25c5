package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/ecosystem"
	"ralph/internal/git"
)

// globMarks are the characters that make a pattern a glob.
const globMarks = "*?[]{}"

func checkPath(c git.Change, limits Limits) []Violation {
	var found []Violation
	// Case is ignored, since on some file systems Ralph.toml is ralph.toml.
	file := strings.ToLower(c.Path)
	protected := slices.ContainsFunc(limits.Protected, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		return Covers(pattern, file) || c.New.Mode == git.Symlink && strings.HasPrefix(clean(pattern), file+"/")
	})
	switch {
	case protected:
		found = append(found, violation(Protected, c.Path, "is protected", "put it back as it was, and do the work without changing it"))
	case len(limits.Allowed) > 0 && !slices.ContainsFunc(limits.Allowed, func(pattern string) bool { return Covers(pattern, c.Path) }):
		found = append(found, violation(Scope, c.Path, "is outside this item's paths ("+strings.Join(limits.Allowed, ", ")+")", "undo that change"))
	}
	if c.New.Mode == git.Submodule {
		found = append(found, violation(Submodule, c.Path,
			"is a submodule that was added or moved to another commit, which nobody else may have", "undo that, or add its files without their .git"))
	}
	return found
}

func clean(pattern string) string {
	return strings.TrimPrefix(path.Clean(strings.TrimSpace(pattern)), "/")
}

// Covers reports whether the pattern names the file or a folder above it. It is
// tried as it is written first, since app/[id]/ is a real folder's name.
func Covers(pattern, file string) bool {
	if strings.TrimSpace(pattern) == "" {
		return false
	}
	pattern = clean(pattern)
	if pattern == "." || pattern == "" || strings.HasPrefix(file+"/", pattern+"/") {
		return true
	}
	literal := strings.NewReplacer("[", `\[`, "]", `\]`).Replace
	return strings.ContainsAny(pattern, globMarks) && slices.ContainsFunc([]string{pattern, literal(pattern)}, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// Overlap reports whether two lists of allowed paths may share a file. An empty list overlaps nothing.
func Overlap(a, b []string) bool {
	for _, x := range a {
		for _, y := range b {
			if patternsOverlap(clean(x), clean(y)) {
				return true
			}
		}
	}
	return false
}

func patternsOverlap(a, b string) bool {
	if Covers(a, b) || Covers(b, a) {
		return true
	}
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(as), len(bs)) {
		if as[i] == "**" || bs[i] == "**" {
			// Any folder may lie between, so only the kinds of file can differ.
			x, y := path.Ext(a), path.Ext(b)
			return x == "" || y == "" || namesOverlap(x, y)
		}
		if !namesOverlap(as[i], bs[i]) {
			return false
		}
	}
	return true
}

// namesOverlap reports whether one name may fit two patterns. Of two globs, only the
// fixed starts and ends are compared.
func namesOverlap(a, b string) bool {
	i, j := strings.IndexAny(a, globMarks), strings.IndexAny(b, globMarks)
	if i < 0 || j < 0 {
		return a == b || doublestar.MatchUnvalidated(a, b) || doublestar.MatchUnvalidated(b, a)
	}
	x, y := a[strings.LastIndexAny(a, globMarks)+1:], b[strings.LastIndexAny(b, globMarks)+1:]
	return a[:min(i, j)] == b[:min(i, j)] && (strings.HasSuffix(x, y) || strings.HasSuffix(y, x))
}

var uiExtensions = []string{".html", ".htm", ".css", ".scss", ".sass", ".less", ".styl", ".jsx", ".tsx", ".vue", ".svelte", ".astro",
	".erb", ".haml", ".ejs", ".hbs", ".pug", ".njk", ".liquid", ".twig", ".jinja", ".heex", ".templ", ".gohtml", ".razor", ".cshtml"}

// TouchesUI reports whether markup, a style sheet or a component changed, their tests aside.
func TouchesUI(changes []git.Change) bool {
	return slices.ContainsFunc(changes, func(c git.Change) bool {
		file := strings.ToLower(c.Path)
		ext := path.Ext(file)
		script := (ext == ".js" || ext == ".ts") && ecosystem.InFolder(file, ecosystem.Names{"components"})
		return (script || slices.Contains(uiExtensions, ext)) && !ecosystem.IsTest(file)
	})
}
