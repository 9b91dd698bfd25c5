// Package proctest fills the one folder on a test's PATH, so that no agent
// that is installed on the machine can be found through it.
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

// Build compiles programs into bin, with the race detector if the test has it.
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

// Link puts in bin those of the tools, separated by white space, that the machine has.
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
