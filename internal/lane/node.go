package lane

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/proc"
)

var node = ecosystem{
	manifests:  append([]string{"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc*"}, nodeLocks...),
	roots:      []string{"package.json"},
	locks:      nodeLocks,
	folders:    []string{"node_modules", ".pnp.cjs"},
	ownInstall: []string{"ci"},
	gathers: func(dir string) bool {
		return exists(filepath.Join(dir, "pnpm-workspace.yaml")) || parseManifest(filepath.Join(dir, "package.json")).Get("workspaces").Exists()
	},
	install: installNode,
}

var nodeLocks = []string{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"}

// nodeInstalls is all that an install may leave in a package's folder.
var nodeInstalls = []string{"node_modules", ".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"}

// nodeCaches are where build tools keep their own output inside node_modules.
var nodeCaches = []string{".cache", ".tmp", ".vite", ".vite-temp", ".vitest"}

// nodeManagers is in the order in which a lockfile decides. No command writes one.
var nodeManagers = []struct {
	name           string
	locks          []string
	frozen, afresh string
}{
	{"pnpm", []string{"pnpm-lock.yaml"}, "pnpm install --frozen-lockfile --prefer-offline", "pnpm install --no-lockfile --prefer-offline"},
	// Yarn 2 and later still take this flag, as --immutable.
	{"yarn", []string{"yarn.lock"}, "yarn install --frozen-lockfile", "yarn install"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "bun install --frozen-lockfile", "bun install --no-save"},
	{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "npm ci --prefer-offline --no-audit --no-fund", "npm install --no-package-lock --prefer-offline --no-audit --no-fund"},
}

// nodeCommand returns the install command of the project in the lane at root, and whether a lockfile pins it.
func nodeCommand(root string, p *project) (command string, locked bool) {
	declared, _, _ := strings.Cut(parseManifest(filepath.Join(root, p.dir, "package.json")).Get("packageManager").String(), "@")
	if declared == "" && p.has("pnpm-workspace.yaml") {
		declared = "pnpm"
	}
	for _, m := range nodeManagers {
		locked := slices.ContainsFunc(m.locks, p.has)
		if locked && (declared == "" || declared == m.name) {
			return m.frozen, true
		}
		if command = m.afresh; declared == m.name {
			break
		}
	}
	return command, false
}

// installNode installs from the lockfile. Where there is none, or that fails,
// it copies what the user has installed for the same manifests.
func installNode(ctx context.Context, in *installer, p *project) error {
	lendable := slices.ContainsFunc(p.folders, func(name string) bool {
		return exists(filepath.Join(in.files.repo.Root, p.dir, name))
	}) && in.matches(p)
	wanted := in.Command == "" && slices.ContainsFunc(p.files, func(file string) bool {
		return path.Base(file) == "package.json" && needs(filepath.Join(in.Dir, file)) != ""
	})
	if command, locked := nodeCommand(in.Dir, p); wanted && (locked || !lendable) {
		env := in.Environ(in.Env)
		if lendable {
			env = proc.Setenv(env, "npm_config_fetch_retries=0", "pnpm_config_fetch_retries=0", "YARN_HTTP_RETRY=0")
		}
		err := in.shell(ctx, p.dir, env, command)
		if _, failed := errors.AsType[*SetupError](err); !failed || !lendable {
			return err
		}
	}
	in.borrows(filepath.Join(in.files.repo.Root, p.dir, "node_modules"))
	if !lendable {
		return nil
	}
	fmt.Fprintf(in.Log, "ralph: copying the dependencies of %s from your checkout\n", p.dir)
	for _, member := range p.members {
		for _, name := range nodeInstalls {
			if err := in.copyInstalled(ctx, path.Join(member, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
