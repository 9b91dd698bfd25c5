package gate

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"ralph/internal/ecosystem"
	"ralph/internal/proc"
)

// shimmed lists the programs that hooks/shim.sh wraps. Variables such as GOFLAGS would be simpler, but scripts read and
// overwrite them, and they clash with a project's own reporters.
var shimmed = ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Shimmed })

// installHooks writes into the empty folder dir the files that make test runners report to the folder events. It
// returns the environment that enables them. With goOn set the runners always exit 0, and each that failed leaves a
// file stop.* in events.
func installHooks(dir, events string, env []string, goOn bool) ([]string, error) {
	if err := os.CopyFS(dir, ecosystem.Hooks); err != nil {
		return nil, fmt.Errorf("write the hooks: %w", err)
	}
	hooks := filepath.Join(dir, "hooks")
	bin := filepath.Join(hooks, "bin")
	for _, folder := range []string{bin, events} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			return nil, err
		}
	}
	shim := filepath.Join(hooks, "shim")
	if err := writeShim(shim); err != nil {
		return nil, err
	}
	path := proc.Getenv(env, "PATH")
	programs, mode := shimmed, "RALPH_GO_ON="
	if goOn {
		programs, mode = slices.Concat(shimmed, ecosystem.OtherRunners), mode+"1"
	}
	for _, program := range slices.Compact(slices.Sorted(slices.Values(programs))) {
		if !onPath(path, program) {
			continue
		}
		if err := os.Symlink(shim, filepath.Join(bin, program)); err != nil {
			return nil, err
		}
	}
	if path != "" {
		env = proc.Setenv(env, "PATH="+bin+":"+path)
	}
	folders := strings.NewReplacer("{hooks}", hooks, "{events}", events)
	for _, e := range ecosystem.All {
		for name, value := range e.HookEnv {
			if value[0] == ' ' && strings.Contains(hooks, " ") {
				continue // a list of options has no quoting
			}
			if old := proc.Getenv(env, name); old != "" && strings.ContainsAny(value[:1], " :;") {
				value = old + value
			} else if strings.ContainsAny(value[:1], " :;") {
				value = value[1:]
			}
			env = proc.Setenv(env, name+"="+folders.Replace(value))
		}
	}
	return proc.Setenv(env, "RALPH_TEST_EVENTS="+events, mode), nil
}

func writeShim(name string) error {
	script, err := fs.ReadFile(ecosystem.Hooks, "hooks/shim.sh")
	if err != nil {
		return fmt.Errorf("read the shim: %w", err)
	}
	// A process forked during the write would hold the file open, and running it would fail with ETXTBSY.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(name, script, 0o700)
}

func onPath(path, program string) bool {
	return slices.ContainsFunc(filepath.SplitList(path), func(dir string) bool {
		info, err := os.Stat(filepath.Join(dir, program))
		return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
	})
}
