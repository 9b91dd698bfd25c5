package gate

import (
	"io/fs"
	"path"
	"strings"
)

// among reports whether word is one of the words of list.
func among(word, list string) bool {
	return word != "" && !strings.Contains(word, " ") && strings.Contains(" "+list+" ", " "+word+" ")
}

func arg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// operand returns the first argument that is not a flag.
func operand(args []string) string {
	for _, a := range args {
		if !strings.HasPrefix(a, "-") {
			return a
		}
	}
	return ""
}

// options parts arguments into flags and the rest; valued lists the flags that take a value.
func options(args []string, valued string) (flags map[string][]string, rest []string) {
	flags = map[string][]string{}
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case !strings.HasPrefix(name, "-"):
			rest = append(rest, args[i])
			continue
		case !joined && among(name, valued):
			i++
			value = arg(args, i)
		case len(name) > 2 && name[1] != '-' && among(name[:2], valued):
			name, value = name[:2], name[2:]
		}
		flags[name] = append(flags[name], value)
	}
	return flags, rest
}

// values returns what was given for any of the flags named.
func values(flags map[string][]string, names string) []string {
	var all []string
	for name := range strings.FieldsSeq(names) {
		all = append(all, flags[name]...)
	}
	return all
}

// read returns a file's content. A folder, or a path that is not in fsys, does not exist.
func read(fsys fs.FS, name string) (string, bool) {
	data, err := fs.ReadFile(fsys, name)
	return string(data), err == nil
}

func exists(fsys fs.FS, name string) bool {
	_, err := fs.Stat(fsys, name)
	return err == nil
}

// firstOf returns the path of the first of the names that exists in dir, or "".
func firstOf(fsys fs.FS, dir, names string) string {
	for name := range strings.FieldsSeq(names) {
		if exists(fsys, path.Join(dir, name)) {
			return path.Join(dir, name)
		}
	}
	return ""
}

// pythonTools are modules that python -m can only mean as installed programs.
var pythonTools = strings.Fields("pytest unittest ruff mypy pyright flake8 pylint black isort coverage tox nox")
