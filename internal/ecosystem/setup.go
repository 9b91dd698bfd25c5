package ecosystem

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Setup says how an ecosystem installs dependencies into a project's folder.
type Setup struct {
	Roots      Names               // manifests that give their folder something to install
	Locks      Names               // those that make it a project of its own, even inside a workspace
	Installed  []string            // paths that show that the user has installed the project
	OwnInstall Names               // words by which a configured setup command shows that it makes those itself
	Needs      map[string][]string // by JSON or TOML manifest, the keys that bear on what is installed
	Workspace  func(Dir) bool      // whether the project also installs for the folders below it; may be nil
	Install    func(context.Context, Installer, *Project) error
}

// A Project is a folder of a lane with dependencies of its own.
type Project struct {
	*Ecosystem
	Lane, Checkout string   // the absolute roots of the lane and of the user's checkout
	Dir            string   // from either root, as are Members and Files
	Members        []string // the folders that it installs for, Dir first
	Files          []string // their manifests
	CopyOnly       bool     // the user's own setup command follows, so nothing is to be fetched
}

// An Installer acts on the lane for one Project. A command that fails gives an error with an ExitCode method.
type Installer interface {
	// Shell runs a script in the project's folder, in the lane's environment and vars. A PATH in vars goes before the lane's.
	Shell(ctx context.Context, script string, vars ...string) error
	// Exec runs a program in the project's folder, in the user's environment.
	Exec(ctx context.Context, label, stdin string, argv ...string) error
	// Getenv reads the user's environment.
	Getenv(name string) string
	// Export sets variables for all later commands in the lane.
	Export(vars ...string)
	// Copy copies a path, if it exists, from the user's checkout into the lane.
	Copy(ctx context.Context, path string) error
	// Watch has setup run again when an absolute path appears, changes or goes.
	Watch(path string)
	Logf(format string, args ...any)
}

// exitCode returns the exit status in an Installer's error, and 0 if the error is not that of a failed command.
func exitCode(err error) int {
	var failed interface{ ExitCode() int }
	if errors.As(err, &failed) {
		return failed.ExitCode()
	}
	return 0
}

// ManifestDir returns the folder of the project that a file is a manifest of, if it is one.
func (e *Ecosystem) ManifestDir(file string) (dir string, ok bool) {
	dir, name := path.Dir(file), path.Base(file)
	for _, pattern := range e.Manifests {
		if folder, inner, nested := strings.Cut(pattern, "/"); nested && folder == path.Base(dir) && (Names{inner}).Match(name) {
			return path.Dir(dir), true
		}
	}
	return dir, e.Manifests.Match(name)
}

// IsManifest reports whether a file is a manifest or lockfile of any ecosystem.
func IsManifest(file string) bool {
	return slices.ContainsFunc(All, func(e *Ecosystem) bool {
		_, ok := e.ManifestDir(file)
		return ok
	})
}

// LockOf returns the ecosystem that can write a lock file again, or nil.
func LockOf(file string) *Ecosystem {
	for _, e := range All {
		if e.Relock[path.Base(file)] != "" {
			return e
		}
	}
	return nil
}

func (p *Project) has(name string) bool { return slices.Contains(p.Files, path.Join(p.Dir, name)) }

// sameNeeds reports whether the lane's manifests ask for the same packages as the checkout's.
func (p *Project) sameNeeds() bool {
	return !slices.ContainsFunc(p.Files, func(file string) bool { return p.needs(p.Lane, file) != p.needs(p.Checkout, file) })
}

// needs returns what a manifest under root asks for, in a form to compare; "" is nothing.
func (p *Project) needs(root, file string) (asked string) {
	d := OnDisk(root, ".")
	keys, structured := p.Setup.Needs[path.Base(file)]
	if !structured {
		return strings.Join(strings.Fields(d.Read(file)), " ")
	}
	manifest := d.parse(file)
	for _, key := range keys {
		if value := manifest.Get(key); value.Exists() && (value.Type != gjson.JSON || len(value.Get("@values").Array()) > 0) {
			sorted, _ := json.Marshal(value.Value()) // it came from JSON
			asked += key + string(sorted)
		}
	}
	return asked
}

// copyThenRun returns the Setup of a tool that can complete a partial install. It copies paths from the user's
// checkout into the lane, and runs the command. The last path holds the packages, and serves alone if the command fails.
func copyThenRun(manifest string, command func(Dir) string, paths ...string) *Setup {
	install := func(ctx context.Context, in Installer, p *Project) error {
		for _, name := range paths {
			if err := in.Copy(ctx, path.Join(p.Dir, name)); err != nil {
				return err
			}
		}
		// A manifest with no tests beside it is there for tooling, such as a Gemfile for the documentation.
		d := OnDisk(p.Lane, p.Dir)
		if p.CopyOnly || len(p.Gates(d)) == 0 && (p.Task == nil || p.Task(d, "test") == "") {
			return nil
		}
		err := in.Shell(ctx, command(d))
		if exitCode(err) == 127 || exitCode(err) != 0 && p.sameNeeds() && len(paths) > 0 && d.Has(paths[len(paths)-1]) {
			in.Logf("using the packages that you have installed for %s", p.Dir) // a gate that needs more says so
			return nil
		}
		return err
	}
	return &Setup{Roots: Names{manifest}, Install: install}
}
