package merge

import (
	"bytes"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// maxSize bounds the files whose additions are joined.
const maxSize = 2 << 20

// A mergeFunc merges three versions of a file, each as lines with their endings.
type mergeFunc func(base, ours, theirs []string) ([]string, bool)

var (
	proseTypes = ecosystem.Names{".md", ".markdown", ".mdx", ".mdc", ".rst", ".txt", ".adoc", ".rdoc"}
	// logNames are files that only grow, in capitals and without an extension.
	logNames    = ecosystem.Names{"CHANGELOG", "CHANGES", "HISTORY", "NEWS", "RELEASES", "RELEASE*NOTES", "NOTES", "AUTHORS", "CONTRIBUTORS", "CREDITS", "THANKS", "TODO"}
	styleSheets = ecosystem.Names{".css", ".scss", ".less"}
	generated   = text.Pattern(`\A(?:.*\n){0,5}.*(?:DO NOT EDIT|@generated|(?i:auto-?generated))`)
)

// File merges three versions of the named file where the sides have added at the same place.
// It returns false for a real conflict, and for a kind of file that it cannot read. base is empty
// if both sides created the file.
func File(name string, base, ours, theirs []byte) ([]byte, bool) {
	merge, versions := mergerFor(name), [][]byte{base, ours, theirs}
	if merge == nil || slices.ContainsFunc(versions, func(v []byte) bool { return bytes.IndexByte(v, 0) >= 0 || generated().Match(v[:min(len(v), 1000)]) }) {
		return nil, false
	}
	crlf := !slices.ContainsFunc(versions, func(v []byte) bool { return bytes.Count(v, []byte("\n")) != bytes.Count(v, []byte("\r\n")) }) &&
		bytes.Contains(slices.Concat(ours, theirs), []byte("\r\n"))
	var lines [3][]string
	var open [3]bool // whether the last line has no ending
	marked := false
	for i, v := range versions {
		content, mark := strings.CutPrefix(string(v), byteOrderMark)
		if marked = marked || mark && i > 0; crlf {
			content = strings.ReplaceAll(content, "\r\n", "\n")
		}
		if open[i] = content != "" && !strings.HasSuffix(content, "\n"); open[i] {
			content += "\n"
		}
		lines[i] = slices.Collect(strings.Lines(content))
	}
	merged, ok := merge(lines[0], lines[1], lines[2])
	if !ok {
		return nil, false
	}
	content := strings.Join(merged, "")
	if open[1] && open[2] {
		content = strings.TrimSuffix(content, "\n")
	}
	if crlf {
		content = strings.ReplaceAll(content, "\n", "\r\n")
	}
	if marked {
		content = byteOrderMark + content
	}
	return []byte(content), true
}

const byteOrderMark = "\ufeff"

// mergerFor returns how to merge a file, or nil. What a tool writes, such as a test's expected output, is never joined.
func mergerFor(file string) mergeFunc {
	name, ext := path.Base(file), strings.ToLower(path.Ext(file))
	is := func(names ...string) bool { return ecosystem.Names(names).Match(name) }
	isLog := logNames.Match(strings.ToUpper(strings.TrimSuffix(name, path.Ext(name))))
	switch {
	case ecosystem.IsTestData(file) || ecosystem.LockOf(file) != nil || is("CMakeLists.txt", "*.lock.json", "*-lock.json", "*-lock.yaml"):
		return nil
	case is(".*ignore", "MANIFEST.in"):
		return patterns.merge
	case is(".gitattributes", "CODEOWNERS", ".tool-versions"):
		return byFirstWord.merge
	case is(".env*", "*.env", "*.properties"):
		return variables.merge
	case is("go.mod"):
		return modules.merge
	case ext == ".txt" && ecosystem.IsManifest(file), is("requirements*.in"):
		return requirements.merge
	case ext == ".json":
		return mergeJSON
	case ext == ".toml", is("Pipfile"):
		return settings(decodeTOML).merge
	case ext == ".yml", ext == ".yaml":
		return settings(decodeYAML).merge
	case isLog && (ext == "" || proseTypes.Match(ext)):
		return prose.merge
	case proseTypes.Match(ext):
		return mergeDocument
	case ext == ".go":
		return mergeGo
	case is("Gemfile"):
		return source{ecosystem.SyntaxOf(".rb")}.style().merge
	case isCode(file):
		return source{ecosystem.SyntaxOf(file)}.style().merge
	}
	return nil
}

// isCode reports whether a file is source code, which only a gate can judge.
func isCode(file string) bool {
	ext := path.Ext(file)
	return styleSheets.Match(ext) || slices.ContainsFunc(ecosystem.All, func(e *ecosystem.Ecosystem) bool {
		for _, extensions := range e.Languages {
			if extensions.Match(ext) {
				return true
			}
		}
		return false
	})
}

// mergeDocument takes two new files for one document only if they start alike, or are both lists.
func mergeDocument(base, ours, theirs []string) ([]string, bool) {
	if len(base) == 0 && len(ours) > 0 && len(theirs) > 0 && !sameText(ours[0], theirs[0]) && (!isList(ours) || !isList(theirs)) {
		return nil, false
	}
	return prose.merge(base, ours, theirs)
}

func mergeGo(base, ours, theirs []string) ([]string, bool) {
	lines, ok := source{ecosystem.SyntaxOf(".go")}.style().merge(base, ours, theirs)
	_, err := parser.ParseFile(token.NewFileSet(), "", strings.Join(lines, ""), parser.SkipObjectResolution)
	return lines, ok && err == nil
}
