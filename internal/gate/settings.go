package gate

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/text"
)

// selectors lists, for each tool, the settings that choose what it checks or
// send it elsewhere. The rest of such a file stays as the candidate has it.
var selectors = []struct{ tools, files, keys string }{
	{"pytest", "{pytest.ini,.pytest.ini,pytest.toml,pyproject.toml,tox.ini,setup.cfg}", "addopts testpaths norecursedirs python_files python_classes python_functions"},
	{"pytest", "{,tests/,test/,tests/*/}conftest.py", "collect_ignore collect_ignore_glob"},
	{"jest react-scripts", "{package.json,jest.config.*}", "testMatch testRegex testPathIgnorePatterns modulePathIgnorePatterns testNamePattern roots passWithNoTests testResultsProcessor testFailureExitCode"},
	{"vitest", "{vitest,vite}.config.*", "include exclude testNamePattern passWithNoTests dangerouslyIgnoreUnhandledErrors"},
	{"mocha", ".mocharc.*", "spec ignore exclude grep fgrep invert dry-run"},
	{"playwright", "playwright.config.*", "testDir testMatch testIgnore grep grepInvert"},
	{"tsc vue-tsc", "tsconfig*.json", "exclude noCheck strict"},
	{"mypy", "{mypy.ini,.mypy.ini,pyproject.toml,setup.cfg}", "ignore_errors"},
	{"cargo", "Cargo.toml", "autotests doctest default-members"},
	{"cargo", ".cargo/config{,.toml}", "runner"},
	{"npm", "{.npmrc,.yarnrc,.yarnrc.yml,pnpm-workspace.yaml}", "script-shell scriptShell node-options nodeOptions yarn-path"},
}

var (
	pytestSelection = text.Pattern(`(?:^|[\s"'\[=])(-[kmp]\b|--(?:ignore|deselect|co\b|collect-only|setup-|lf\b|last-failed|version|help|fixtures|markers))`)
	pytestVerdicts  = text.Pattern(`(?m)^def (pytest_(?:collection_modifyitems|ignore_collect|runtest_makereport|runtest_protocol|runtestloop|pyfunc_call|cmdline_main))\(`)
	settingWord     = text.Pattern(`[\w.@-]+(?:/[\w.@-]+)*`)
)

// settings takes back a tool's selectors in dir.
func (o *overlay) settings(tool, dir string) {
	for _, s := range selectors {
		if !among(tool, s.tools) {
			continue
		}
		folder, err := fs.Sub(o.after, dir)
		if err != nil {
			continue
		}
		names, _ := doublestar.Glob(folder, s.files) // the patterns are valid
		for _, name := range names {
			name = path.Join(dir, name)
			old, _ := read(o.before, name)
			if now, _ := read(o.after, name); old == now {
				continue
			}
			for key := range strings.FieldsSeq(s.keys) {
				o.revert(name, key)
			}
			if path.Base(name) == "conftest.py" {
				o.disarmHooks(name, old)
			}
		}
	}
}

// disarmHooks renames the new hooks of a conftest.py that can drop tests or change their outcome.
func (o *overlay) disarmHooks(name, old string) {
	now, _ := o.current(name)
	o.lay(name, pytestVerdicts().ReplaceAllStringFunc(now, func(definition string) string {
		if strings.Contains(old, definition) {
			return definition
		}
		return strings.Replace(definition, "def ", "def _", 1)
	}))
}

// revert gives a key its old values in a file of JSON, JavaScript, TOML, YAML or
// INI, and removes it where it is new.
func (o *overlay) revert(name, key string) {
	now, ok := o.current(name)
	if !ok || !strings.Contains(now, key) {
		return
	}
	old, _ := read(o.before, name)
	var was []string
	for _, span := range findSetting(old, key) {
		was = append(was, old[span[0]:span[1]])
	}
	spans := slices.DeleteFunc(findSetting(now, key), func(span [2]int) bool {
		i := slices.Index(was, now[span[0]:span[1]])
		if i >= 0 {
			was = slices.Delete(was, i, i+1)
		}
		return i >= 0
	})
	for i, span := range slices.Backward(spans) {
		head, setting, tail := now[:span[0]], now[span[0]:span[1]], now[span[1]:]
		switch previous := arg(was, i); {
		case key == "addopts" && !pytestSelection().MatchString(setting), o.onlyNewPaths(path.Dir(name), key, previous, setting):
		case previous != "":
			now = head + previous + tail
		case strings.HasPrefix(tail, ","):
			now = head + tail[1:]
		default:
			now = trailingComma().ReplaceAllString(head, "") + tail
		}
	}
	o.lay(name, now)
}

var trailingComma = text.Pattern(`,\s*$`)

// onlyNewPaths reports whether an exclusion has grown by nothing but paths that are new.
func (o *overlay) onlyNewPaths(dir, key, old, now string) bool {
	lower := strings.ToLower(key)
	if !strings.Contains(lower, "ignore") && !among(lower, "exclude norecursedirs") {
		return false
	}
	known := append(settingWord().FindAllString(old, -1), key, "rootDir", "node_modules", "dist")
	added := slices.DeleteFunc(settingWord().FindAllString(now, -1), func(word string) bool { return slices.Contains(known, word) })
	return len(added) > 0 && !slices.ContainsFunc(added, func(word string) bool {
		return exists(o.before, path.Join(dir, word)) || !exists(o.after, path.Join(dir, word))
	})
}

// findSetting returns the start and end of each "key = value" or "key: value".
func findSetting(source, key string) [][2]int {
	start := regexp.MustCompile(`(?m)(?:^|[{,])([ \t]*)(["']?` + regexp.QuoteMeta(key) + `["']?(?:[ \t]*\+?[:=]| "))`)
	var spans [][2]int
	for _, m := range start.FindAllStringSubmatchIndex(source, -1) {
		if len(spans) == 0 || m[4] >= spans[len(spans)-1][1] {
			value := m[5]
			if source[value-1] == '"' { // .yarnrc has no sign between key and value
				value--
			}
			spans = append(spans, [2]int{m[4], valueEnd(source, value, m[3]-m[2], source[m[5]-1] == ':')})
		}
	}
	return spans
}

// valueEnd returns where a value ends: outside brackets and quotes, at a comma
// in an object, or before the first line that is not indented below its key.
func valueEnd(source string, at, indent int, inObject bool) int {
	depth, quote := 0, byte(0)
	for ; at < len(source); at++ {
		switch c := source[at]; {
		case quote != 0 && c == '\\':
			at++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			if depth--; depth < 0 {
				return at
			}
		case depth > 0:
		case c == ',' && inObject:
			return at
		case c == '\n':
			next := source[at+1:]
			if rest := strings.TrimLeft(next, " \t"); len(next)-len(rest) <= indent && !strings.HasPrefix(rest, "- ") {
				return at
			}
		}
	}
	return len(source)
}
