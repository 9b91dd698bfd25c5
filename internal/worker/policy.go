package worker

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/agent"
	"ralph/internal/ecosystem"
	"ralph/internal/git"
	"ralph/internal/sandbox"
)

// A purpose is what a policy is for.
type purpose int

const (
	forGates  purpose = iota
	forAgent          // also has the chosen agent's own state and login
	forSetup          // also has the logins for packages
	forHidden         // leaves nothing outside its lane
)

// cacheFolders hold the caches of all tools.
var cacheFolders = []string{"$XDG_CACHE_HOME", "~/Library/Caches"}

// yarnSettings are read by yarn from every folder above a project, and it fails if it cannot.
var yarnSettings = []string{"~/.npmrc", "~/.yarnrc", "~/.yarnrc.yml"}

// A drafter writes the policy of one command.
type drafter struct {
	owner
	policy  sandbox.Policy
	scratch string // of the lane; "" for an Outline
	purpose purpose
}

func (l *Local) policy(s *slot, p purpose) sandbox.Policy { return l.draft(s, p, agent.Spec{}) }

// draft writes the rules from the widest to the most binding, as for one path the later wins.
func (l *Local) draft(s *slot, p purpose, spec agent.Spec) sandbox.Policy {
	o, _ := l.owner() // the slot would not be open after an error
	if o.Means == "" {
		return sandbox.Policy{}
	}
	d := &drafter{owner: o, scratch: s.lane.Scratch, purpose: p}
	d.policy.Home = sandbox.Home{Dir: s.lane.StandIns, Path: o.Home, Account: o.account}
	for _, dir := range o.programs {
		if !s.inPlace() || !sandbox.Within(l.opts.Repo.Root, dir) {
			d.policy.Add(sandbox.Read, dir)
		}
	}
	d.common(l.opts.PassEnv)
	d.agents(spec)
	d.git(s.kind)
	d.allow()

	for _, dir := range l.opts.Protect {
		d.policy.Add(sandbox.Redact, configsIn(dir)...) // as for the repository's own, below
	}
	if repo := l.opts.Repo; s.inPlace() {
		d.checkout(repo)
	} else {
		d.policy.Add(sandbox.Redact, filepath.Join(repo.CommonDir, "config")) // a remote's address may hold a token
	}
	for _, dir := range append([]string{l.lanes.Shared}, o.hidden...) {
		d.policy.Grant(sandbox.Deny, dir)
	}
	d.policy.Add(sandbox.Write, s.lane.Home, s.lane.Scratch)
	d.policy.Add(sandbox.Read, s.lane.State)
	return d.policy
}

// common adds the rules that need no repository.
func (d *drafter) common(passEnv []string) {
	d.caches()
	d.keys(passEnv)
}

// allow adds the paths that the user allows. A checkout below one stays protected.
func (d *drafter) allow() {
	for _, path := range d.allowed {
		d.policy.Grant(d.outside(), path)
	}
	for _, path := range d.protected {
		if !slices.Contains(d.allowed, path) {
			d.policy.Add(sandbox.Read, path)
		}
	}
}

// configsIn returns the git settings of a checkout or a git directory.
func configsIn(dir string) []string {
	for _, gitDir := range []string{filepath.Join(dir, ".git"), dir} {
		if _, err := os.Stat(filepath.Join(gitDir, "HEAD")); err == nil {
			return []string{filepath.Join(gitDir, "config")}
		}
	}
	return nil
}

// checkout lets a command work in the owner's checkout, with git as the owner has it.
func (d *drafter) checkout(repo *git.Repo) {
	if d.Means == sandbox.Landlock && !sandbox.Within(repo.Root, d.Home) {
		// Beside a protected path, such as a worktree, Landlock would let no file be made.
		d.policy.Grant(sandbox.Write, repo.Root)
	}
	d.policy.Home.Close(repo.Root)
	d.policy.Add(sandbox.Write, repo.Root)
	access := sandbox.Write
	if _, err := os.Lstat(filepath.Join(repo.Root, ".git")); err != nil {
		access = sandbox.Read // it is a private git directory of ralph's
	}
	d.policy.Add(access, repo.GitDir, repo.CommonDir)
}

// outside is the most that the command may do outside its lane.
func (d *drafter) outside() sandbox.Access {
	if d.purpose == forHidden {
		return sandbox.Draft
	}
	return sandbox.Write
}

func (d *drafter) put(access sandbox.Access, places ...string) { d.Put(&d.policy, access, places...) }

func (d *drafter) setenv(name, value string) { d.policy.Env = append(d.policy.Env, name+"="+value) }

// ownFolder points a variable at a folder of the lane's.
func (d *drafter) ownFolder(variable, name string) {
	if dir := filepath.Join(d.scratch, name); d.scratch != "" {
		_ = os.MkdirAll(dir, 0o700) // the tool reports what it lacks
		d.setenv(variable, dir)
	}
}

func (d *drafter) caches() {
	d.policy.Add(d.outside(), d.Temp()...)
	d.policy.Add(sandbox.Read, d.Paths(sandbox.Homes...)...) // they may lie in one of those
	d.put(d.outside(), cacheFolders...)
	for _, dir := range d.Paths(cacheFolders...) {
		d.policy.Home.Lasting = append(d.policy.Home.Lasting, dir+"/*")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.Type().IsRegular() { // shells keep such files there, and run them
				d.policy.Add(sandbox.Read, filepath.Join(dir, entry.Name()))
			}
		}
	}
	d.Open(&d.policy, cacheFolders...)
	d.put(sandbox.Read, sandbox.CachedPrograms...)
	d.hookCaches()

	for _, cache := range ecosystem.UserCaches {
		d.Open(&d.policy, cache.Folders...)
		d.put(d.outside(), cache.Downloads...)
		d.policy.Home.Lasting = append(d.policy.Home.Lasting, d.Paths(slices.Concat(cache.Downloads, cache.Builds)...)...)
		if d.purpose != forHidden || d.Drafts {
			d.put(d.outside(), cache.Builds...)
			continue
		}
		// No build works with a cache that it cannot write, so it gets an empty one.
		d.put(sandbox.Deny, cache.Builds...)
		for _, place := range cache.Builds {
			if name := strings.Trim(place, "$/"); d.Env[name] != "" {
				d.ownFolder(name, name)
			}
		}
	}
	if d.purpose == forHidden {
		d.ownFolder("TMPDIR", "tmp")
	}
	if modules := d.inUse("$GOPATH/pkg/mod"); d.Means != sandbox.Mounts && d.Env["GOMODCACHE"] == "" {
		if _, err := os.Stat(modules); err == nil {
			d.setenv("GOMODCACHE", modules) // by another path, each lane would build every module again
		}
	}
}

// hookCaches keeps the programs that the owner's next commit runs as they are, and lets a commit check still install its own.
func (d *drafter) hookCaches() {
	for _, cache := range sandbox.HookCaches {
		d.put(sandbox.Draft, cache.Folder, "$"+cache.Variable)
		if !d.Drafts {
			d.ownFolder(cache.Variable, cache.Variable)
		}
	}
}

func (d *drafter) keys(passEnv []string) {
	for _, place := range sandbox.Keys {
		if !slices.Contains(passEnv, place[1:]) {
			d.put(sandbox.Deny, place)
		}
	}
	d.put(sandbox.Redact, sandbox.DockerSettings)
	users := []sandbox.User{d.User}
	if account := (sandbox.User{Home: d.account}); d.account != d.Home && len(d.account) > 1 {
		// SSH and Java do not go by HOME.
		if d.policy.Add(sandbox.Deny, account.Paths("~/.ssh")...); d.java {
			account.Put(&d.policy, d.outside(), "~/.m2/repository", "~/.m2/wrapper", "~/.gradle")
			users = append(users, account)
		}
	}
	for _, u := range users {
		if d.purpose == forSetup {
			u.Put(&d.policy, sandbox.Copy, sandbox.Settings...)
			d.policy.Home.Fleeting = append(d.policy.Home.Fleeting, u.Paths(slices.Concat(sandbox.Settings, sandbox.PackageKeys)...)...)
		} else {
			u.Put(&d.policy, sandbox.Redact, slices.Concat(sandbox.Settings, d.includes)...)
			u.Put(&d.policy, sandbox.Deny, sandbox.PackageKeys...)
		}
	}
	if d.yarnReadsLogins() && d.purpose != forSetup {
		d.put(sandbox.Read, yarnSettings...)
	}
	if d.Env["XDG_RUNTIME_DIR"] != "" {
		d.ownFolder("XDG_RUNTIME_DIR", "run")
	}
	for _, name := range sandbox.Services {
		if path := d.inSession(name); !slices.Contains(passEnv, "SSH_AUTH_SOCK") || !sandbox.Within(path, d.Env["SSH_AUTH_SOCK"]) {
			d.policy.Add(sandbox.Deny, path)
		}
	}
}

// inSession returns the path of a name in the folder of the user's login session.
func (o owner) inSession(name string) string {
	return filepath.Join(cmp.Or(o.inUse("$XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Geteuid())), name)
}

// yarnReadsLogins reports whether yarn would meet the real files of the home folder, above the lane.
func (o owner) yarnReadsLogins() bool { return o.yarn && o.Means != sandbox.Mounts }

func (d *drafter) agents(spec agent.Spec) {
	own, others := spec.States()
	for _, state := range others {
		d.put(sandbox.Deny, state.Folders...)
		d.put(sandbox.Deny, state.Work...)
	}
	keyring := false
	for _, state := range own {
		d.policy.Add(sandbox.Read, d.Paths(state.Folders...)...)
		d.put(sandbox.Deny, state.Work...) // so that each lane has its own
		d.put(sandbox.Copy, state.Saves...)
		d.put(sandbox.Login, state.Logins...)
		d.policy.Home.Lasting = append(d.policy.Home.Lasting, d.Paths(state.Work...)...)
		d.policy.Home.Fleeting = append(d.policy.Home.Fleeting, d.Paths(state.Memory...)...)
		keyring = keyring || state.Keyring || runtime.GOOS == "darwin"
	}
	if keyring {
		d.policy.Add(sandbox.Read, d.inSession("bus"))
		d.policy.Add(sandbox.Write, d.Paths("~/Library/Keychains")...)
	} else if d.Env["DBUS_SESSION_BUS_ADDRESS"] != "" {
		d.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")
	}
	if d.purpose != forAgent {
		return
	}
	for _, path := range spec.LoginPaths() {
		d.policy.Grant(sandbox.Read, path)
		// The tools of the clouds renew their tokens, and log, beside their settings.
		for _, name := range []string{"sso/cache", "cli/cache", "login/cache", "logs", "commands", "az.sess", "msal_token_cache.json", "access_tokens.db"} {
			d.policy.Add(sandbox.Write, filepath.Join(path, name))
		}
	}
}

// refusal is the address that pushes go to. Git has no helper of that name, and says so.
const refusal = "only-the-owner-pushes::"

// git turns away pushes to the remotes and to other machines. A test may still push to a server or a folder of its own.
func (d *drafter) git(where kind) {
	count, _ := strconv.Atoi(d.Env["GIT_CONFIG_COUNT"])
	set := func(key, value string) {
		d.setenv(fmt.Sprint("GIT_CONFIG_KEY_", count), key)
		d.setenv(fmt.Sprint("GIT_CONFIG_VALUE_", count), value)
		count++
	}
	for _, url := range slices.Concat([]string{"https://", "http://", "ssh://", "git://", "git@"}, d.urls, d.pushURLs) {
		if strings.Contains(url, ":") || url == "git@" { // a folder is protected as such
			set("url."+refusal+".pushInsteadOf", sandbox.WithoutLogin(url))
		}
	}
	for _, url := range []string{"http://127.0.0.1", "http://localhost", "git://127.0.0.1", "git://localhost"} {
		set("url."+url+".pushInsteadOf", url)
	}
	if where == agentInPlace || where == gateInPlace {
		for _, url := range d.pushURLs { // to which pushInsteadOf does not apply
			set("url."+refusal+".insteadOf", sandbox.WithoutLogin(url))
		}
	}
	set("commit.gpgSign", "false") // the key is out of reach, also for a test that commits
	set("tag.gpgSign", "false")
	if d.purpose != forSetup {
		set("credential.helper", "")
	}
	d.setenv("GIT_CONFIG_COUNT", strconv.Itoa(count))
}

// clearHome does in place what a reset does in a lane.
func (s *slot) clearHome() error { return sandbox.Clear(s.lane.StandIns) }

// Gaps says what confinement lets agents and gates do here against its policy, or "".
func (l *Local) Gaps() string {
	o, _ := l.owner()
	gaps := o.Gaps()
	if o.yarnReadsLogins() && slices.ContainsFunc(o.Paths(yarnSettings...), sandbox.HoldsLogin) {
		gaps += "; as yarn needs them, the tokens in ~/.npmrc and ~/.yarnrc can be read"
	}
	return gaps
}
