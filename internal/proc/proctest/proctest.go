// Package proctest sets up processes for tests. A test's PATH is one folder that Build and Link fill, so that no agent
// installed on the machine can be found.
package proctest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// Build compiles programs into bin, with the race detector if the test has it. Flags of go build may come before the packages.
func Build(bin string, packages ...string) error {
	args := []string{"build", "-o", bin}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, packages...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", strings.Join(packages, " "), err, out)
	}
	return nil
}

// Link links the named tools, separated by white space, into bin. It skips those that are not installed.
func Link(bin, tools string) error {
	for name := range strings.FieldsSeq(tools) {
		if path, err := exec.LookPath(name); err == nil {
			if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
