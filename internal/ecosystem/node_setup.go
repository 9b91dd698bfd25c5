package ecosystem

import (
	"context"
	"path"
	"path/filepath"
	"slices"
)

// nodeInstalls is all that an install may leave in a package's folder.
var nodeInstalls = []string{"node_modules", ".pnp.cjs", ".pnp.loader.mjs", ".yarn/cache", ".yarn/unplugged", ".yarn/install-state.gz"}

const npmRelock = "npm install --package-lock-only --ignore-scripts --prefer-offline --no-audit --no-fund"

var nodeRelock = map[string]string{
	"package-lock.json":   npmRelock,
	"npm-shrinkwrap.json": npmRelock,
	"pnpm-lock.yaml":      "pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts --prefer-offline",
	"bun.lock":            "bun install --lockfile-only --ignore-scripts",
	"yarn.lock": "if grep -q '^__metadata:' yarn.lock; then YARN_ENABLE_IMMUTABLE_INSTALLS=0 yarn install --mode=update-lockfile; " +
		"else yarn install --ignore-scripts --prefer-offline --non-interactive; fi",
}

// installNode installs from the lockfile. Where there is none, or that fails,
// it copies what the user has installed for the same manifests.
func installNode(ctx context.Context, in Installer, p *Project) error {
	canCopy := OnDisk(p.Checkout, p.Dir).Has(p.Setup.Installed...) && p.sameNeeds()
	wanted := !p.CopyOnly && slices.ContainsFunc(p.Files, func(file string) bool {
		return path.Base(file) == "package.json" && p.needs(p.Lane, file) != ""
	})
	m, _ := managerOf(OnDisk(p.Lane, p.Dir))
	command, locked := m.unlocked, slices.ContainsFunc(m.locks, p.has)
	if locked {
		command = m.frozen
	}
	switch {
	case wanted && !canCopy:
		err := in.Shell(ctx, command)
		if npm := packageManagers[len(packageManagers)-1]; exitCode(err) == 127 && m.name != npm.name && len(p.Members) == 1 {
			in.Logf("%s is not installed, so npm installs the dependencies of %s, without the lockfile", m.name, p.Dir)
			return in.Shell(ctx, npm.unlocked)
		}
		return err
	case wanted && locked:
		// With a copy to fall back on, an unreachable registry is not worth waiting for.
		if err := in.Shell(ctx, command, "npm_config_fetch_retries=0", "pnpm_config_fetch_retries=0", "YARN_HTTP_RETRY=0"); exitCode(err) == 0 {
			return err
		}
	}
	in.Watch(filepath.Join(p.Checkout, p.Dir, "node_modules"))
	if !canCopy {
		return nil
	}
	in.Logf("copying the dependencies of %s from your checkout", p.Dir)
	for _, member := range p.Members {
		for _, name := range nodeInstalls {
			if err := in.Copy(ctx, path.Join(member, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
