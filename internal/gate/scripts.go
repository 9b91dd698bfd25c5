package gate

import (
	"io/fs"
	"path"
	"slices"

	"ralph/internal/ecosystem"
)

// CheckScripts returns the files of workdir that command runs, directly or through other
// scripts and tasks, and whose names say that they are checks, such as scripts/verify.sh.
func CheckScripts(workdir fs.FS, command string) (scripts []string) {
	for _, p := range expandCommand(ecosystem.Dir{FS: workdir, Path: "."}, command).started {
		args := withoutWrappers(p.args)
		// A script is the program, or an interpreter's first argument.
		for _, word := range args[:min(len(args), 2)] {
			name := path.Join(p.dir.Path, word)
			if !checkProgram().MatchString(word) || slices.Contains(scripts, name) {
				continue
			}
			if info, err := fs.Stat(workdir, name); err == nil && !info.IsDir() {
				scripts = append(scripts, name)
			}
		}
	}
	return scripts
}
