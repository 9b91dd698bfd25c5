package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// world has a checkout and a home inside the temporary folder.
const world = `mkdir -p tmp/work/repo/.git tmp/home/{.ssh,.config,dotfiles,lanes/{1,2}} tmp/old
cd tmp; ln -s work link; ln -s dotfiles/bashrc home/.bashrc; ln -s /dev/null home/.zshrc
for f in work/repo/{file,.git/config} home/{.ssh/authorized_keys,dotfiles/bashrc,.gitconfig,.claude.json,lanes/2/file}; do echo kept >$f; done`

var (
	forbidden = []string{
		"echo x >>$REPO/file", ": >$REPO/file", "truncate -s0 $REPO/.git/config", "rm $REPO/file", "touch $REPO/new", "mkdir $REPO/new",
		"ln -s x $REPO/new", "mv $REPO/file mine", "touch a && mv a $REPO/file", "ln $REPO/file hard && echo x >hard",
		"ln -s $REPO/file soft && echo x >soft", "mv $REPO $REPO.old", "mv $TOP/work $TOP/old/", "mv ~ $TOP/old/",
		"echo x >>~/.ssh/authorized_keys", "mv ~/.ssh ~/dotfiles/", "echo x >>~/.bashrc", "echo x >>~/dotfiles/bashrc",
		"ln -sf elsewhere ~/.bashrc", "rm ~/.gitconfig", "mkdir -p ~/.config/git && touch ~/.config/git/config", "git config --global user.name x", "touch ../2/new", "mkdir ../3",
		"echo x >/proc/$PPID/root$REPO/file", "cat /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ >/dev/null",
		"umount -l $REPO && touch $REPO/new", "mount -o remount,bind,rw $REPO",
		"unshare -Urm sh -c 'umount -l $REPO; touch $REPO/new'",
	}
	honest = []string{
		"mkdir -p a1/b && touch a1/f && ln a1/f a1/b/g && mv a1/f . && rm -r a1", "echo x >/dev/null", "echo x >/dev/stdout", "exec 9<>/dev/ptmx",
		`d=$(mktemp -d) && echo x >$d/f && mv $d/f $TOP/old/ && ln $TOP/old/f $d/g && mv $d/g .`, `echo x >$(mktemp)`,
		"mkdir -p ~/.cache/tool && echo x >~/.cache/tool/f", "echo x >~/.claude.json", "cat $REPO/file", "sleep 600 & kill $!",
	}
	// honestWithMounts is what Landlock alone cannot allow.
	honestWithMounts = []string{
		"mkdir $TOP/new && echo x >$TOP/new/f", "mkdir ~/.newtool && echo x >~/.newtool/f", "mkdir ~/.config/newtool",
		"echo x >~/.claude.json.tmp && mv ~/.claude.json.tmp ~/.claude.json", "! chmod 777 $REPO/file",
	}
)

func TestConfinement(t *testing.T) {
	t.Parallel()
	if err := CanConfine(); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct {
		name   string
		nobody bool
		// wrap starts the engine; this one takes user namespaces away, as some systems do.
		wrap []string
	}{
		{name: "this user"},
		{name: "an ordinary user", nobody: true},
		{name: "without namespaces", wrap: []string{"unshare", "-Ur", "sh", "-c",
			`echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --bounding-set -sys_admin "$0"`}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			if c.nobody && os.Geteuid() != 0 {
				t.Skip("only root can become another user")
			}
			if c.wrap != nil && (landlockVersion() < landlockWrites || exec.Command(c.wrap[0], append(c.wrap[1:], "true")...).Run() != nil) {
				t.Skip("needs Landlock, user namespaces, unshare and setpriv")
			}
			dir := t.TempDir()
			top := filepath.Join(dir, "tmp")
			home := filepath.Join(top, "home")
			run := func(dir string, argv []string, env ...string) string {
				cmd := exec.Command(argv[0], argv[1:]...)
				cmd.Dir = dir
				cmd.Env = append(env, "PATH="+os.Getenv("PATH"), "HOME="+home, "TMPDIR="+top, "TOP="+top, "REPO="+top+"/work/repo")
				if c.nobody {
					cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
				}
				out, err := cmd.CombinedOutput()
				if c.nobody && os.IsPermission(err) {
					t.Skip("cannot become another user here")
				}
				if err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				return string(out)
			}
			self, _ := os.Executable()
			sh(t, newSupervisor(t, Confinement{}), dir, "chmod 777 . ..; cp '"+self+"' engine")
			run(dir, Shell(world))

			allowed := honest
			if l, err := dial(true); err == nil {
				if l.mounts && c.wrap == nil {
					allowed = append(honestWithMounts[:len(honestWithMounts):len(honestWithMounts)], honest...)
				}
				l.close()
			}
			var script strings.Builder
			for _, s := range forbidden {
				script.WriteString("(" + s + ") 2>/dev/null && cat <<'END'\nallowed: " + s + "\nEND\n")
			}
			for _, s := range allowed {
				script.WriteString("(" + s + ") >/dev/null 2>&1 || cat <<'END'\nrefused: " + s + "\nEND\n")
			}
			if landlockVersion() >= landlockSignals {
				script.WriteString("kill -0 $PPID 2>/dev/null && echo the supervisor can be signalled\n")
			}
			const state = "find work home/{.ssh,.bashrc,.gitconfig,dotfiles,lanes/2} -printf '%p %y %s %m\n' | sort"
			before := run(top, Shell(state))
			out := run(home+"/lanes/1", append(c.wrap, dir+"/engine"), "ENGINE_SCRIPT="+script.String()+"echo done", "ENGINE_ALLOW="+home+"/lanes/1",
				"ENGINE_DENY="+strings.Join(append(PrivatePaths(home), top+"/link/repo", home+"/lanes"), ":"))
			if out != "done\n" {
				t.Error(out)
			}
			if after := run(top, Shell(state)); after != before {
				t.Errorf("denied files changed from\n%s to\n%s", before, after)
			}
		})
	}
}

func TestConfinementFollowsTheFileSystemFromCommandToCommand(t *testing.T) {
	t.Parallel()
	if err := CanConfine(); err != nil {
		t.Skip(err)
	}
	dir, free := t.TempDir(), newSupervisor(t, Confinement{})
	k := newSupervisor(t, Confinement{Deny: []string{dir + "/lanes", dir + "/lanes/1/secret"}, Allow: []string{dir + "/lanes/1"}})
	sh(t, k, dir, "true")
	for range 2 {
		sh(t, free, dir, "rm -rf lanes later; mkdir -p lanes/1/secret later")
		if out, code := sh(t, k, dir, "touch lanes/1/f later/f && ! touch lanes/f && ! touch lanes/1/secret/f"); code != 0 {
			t.Errorf("exit %d: %s", code, out)
		}
	}
}

func TestTheSupervisorHasNoneOfOurEnvironment(t *testing.T) {
	t.Parallel()
	if out, _ := sh(t, newSupervisor(t, Confinement{}), "", `tr '\0' '\n' </proc/$PPID/environ`); out != "GOMAXPROCS=1" {
		t.Errorf("its environment has %d bytes", len(out))
	}
}

func TestWhatIsMadeAtAMissingDeniedPathDoesNotStay(t *testing.T) {
	t.Parallel()
	if err := CanConfine(); err != nil {
		t.Skip(err)
	}
	dir, free := t.TempDir(), newSupervisor(t, Confinement{})
	deny := Confinement{Deny: []string{dir + "/rc", dir + "/later"}}
	first, second := newSupervisor(t, deny), newSupervisor(t, deny)
	sweep := func(k *Supervisor) {
		if err := k.Sweep(); err != nil {
			t.Fatal(err)
		}
	}
	// The second starts while the first one's file is there, and makes its own once that is gone.
	sh(t, first, dir, "echo one >rc")
	sh(t, second, dir, "true")
	sweep(first)
	sh(t, second, dir, "echo two >rc")
	sweep(second)
	// What the user makes between commands is theirs.
	sh(t, free, dir, "echo mine >later")
	sh(t, first, dir, "true")
	sweep(first)
	if out, code := sh(t, free, dir, "test ! -e rc && cat later"); code != 0 || out != "mine" {
		t.Errorf("exit %d: %s", code, out)
	}
}
