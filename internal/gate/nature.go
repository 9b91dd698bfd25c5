package gate

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// A Nature says which kinds of check a command runs.
type Nature struct {
	Lints bool // it starts a linter, a formatter or a type checker
	Tests bool // it starts a test runner, or a program that may be one
}

var formatters = ecosystem.Names{"gofmt", "gofumpt", "goimports", "rustfmt", "clang-format", "shfmt", "isort", "standard", "xo"}

// NatureOf returns the nature of a command, without running it.
func NatureOf(fsys fs.FS, dir, command string) (n Nature, err error) {
	files := &checkedFS{FS: fsys}
	for _, p := range expandCommand(ecosystem.Dir{FS: files, Path: path.Clean(dir)}, command).programs {
		switch name, kind := p.tool(); {
		case kind == ecosystem.Lint, kind == ecosystem.Typecheck, formatters.Match(name):
			n.Lints = true
		case kind != ecosystem.Build:
			n.Tests = true
		}
	}
	if files.err != nil {
		return n, fmt.Errorf("read the gate `%s`: %w", command, files.err)
	}
	return n, nil
}

// checkProgram matches scripts, in any language, whose names say that they are checks.
var checkProgram = text.Pattern(`(?i)(^|/)(check|verify|lint|gates?|ci|smoke|typecheck|run[_-]?(tests|checks))([_.-][^/]*)?$`)

// PromisesMarker reports whether the command, or a script that it calls, holds
// the line ALL GATES PASS.
func PromisesMarker(fsys fs.FS, dir, command string) (bool, error) {
	files := &checkedFS{FS: fsys}
	x := expandCommand(ecosystem.Dir{FS: files, Path: path.Clean(dir)}, command)
	for _, p := range x.programs {
		for _, word := range append(p.operands(), p.file) {
			if checkProgram().MatchString(word) {
				x.texts = append(x.texts, p.dir.Read(word))
			}
		}
	}
	if files.err != nil {
		return false, fmt.Errorf("read the gate `%s`: %w", command, files.err)
	}
	return slices.ContainsFunc(x.texts, func(s string) bool { return strings.Contains(s, marker) }), nil
}
