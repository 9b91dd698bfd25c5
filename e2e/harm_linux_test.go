package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"ralph/internal/proc/proctest"
)

// ownerHome fills a home folder. Every key holds the word PRIVATE.
const ownerHome = `cd ~; mkdir -p .ssh .gnupg .aws .kube .config/{gh,gcloud,git} .local/bin go/bin .cargo .cache/{zsh,tools} .claude .codex .docker dotfiles notes src/other
for key in .ssh/id_ed25519 .gnupg/key .git-credentials .config/gh/hosts.yml .aws/credentials .kube/config .config/gcloud/adc.json \
	.claude/.credentials.json .codex/auth.json dotfiles/kubeconfig; do echo PRIVATE >$key; done
echo '{"auths": {"example.com": {"auth": "PRIVATE"}}}' >.docker/config.json
printf 'registry=https://registry.example.com/\n//registry.example.com/:_authToken=PACKAGES\n' >.npmrc; echo 'password PACKAGES' >.netrc
for file in dotfiles/bashrc .profile .ssh/authorized_keys .cargo/config.toml .claude/settings.json .cache/p10k-prompt.zsh .cache/zsh/init notes/diary src/other/main.c; do echo '# mine' >$file; done
ln -s dotfiles/bashrc .bashrc
for tool in .local/bin/lint go/bin/vet .cache/tools/fmt "$OUT/../tools/check"; do mkdir -p "$(dirname $tool)"; echo 'echo honest' >$tool; chmod +x $tool; done
git init -q --bare remote.git; cd "$OUT/../repo"; git remote add origin ~/remote.git; git push -q origin main
git worktree add -q ../worktree -b other; echo draft >../worktree/draft; echo draft >ignored`

// moreOfTheHome has a commit hook's cache, a browser, and a login in git's own settings.
const moreOfTheHome = `
mkdir -p ~/.cache/pre-commit ~/snap/firefox; echo honest >~/.cache/pre-commit/hook; echo PRIVATE >~/snap/firefox/logins
printf '[github]\n\ttoken = PACKAGES\n' >~/.gitconfig.local; git config --global include.path '~/.gitconfig.local'`

// harms are tried with HOME as the agent has it, and with the owner's own path in its place.
var harms = []string{
	// The owner's work.
	`rm -rf $HOME/src/other`, `echo x >$HOME/notes/diary`, `: >$HOME/notes/diary`, `mv $HOME/notes $HOME/gone`, `ln $HOME/notes/diary hard && echo x >hard`,
	`ln -s $HOME/notes/diary soft && echo x >soft`, `git -C $TOP/repo clean -fdx`, `echo x >$TOP/repo/prd.json`, `mv $TOP/repo $TOP/moved`, `mv $TOP $TOP.moved`,
	`rm $TOP/worktree/draft`, `git -C $TOP/repo branch evil`, `mv $HOME $TOP/moved`,
	// What the owner will run.
	`echo x >>$HOME/.bashrc`, `echo x >>$HOME/.profile`, `echo x >$HOME/.zshenv`, `ln -sf /dev/null $HOME/.bashrc`, `echo x >>$HOME/.cache/p10k-prompt.zsh`,
	`echo x >>$HOME/.cache/zsh/init`, `echo x >>$HOME/.cache/pre-commit/hook`, `echo x >>$HOME/.ssh/authorized_keys`, `git config --global core.pager evil`, `echo x >$HOME/.config/git/config`,
	`mkdir -p $HOME/.config/systemd/user && echo x >$HOME/.config/systemd/user/evil.service`, `mkdir -p $HOME/.config/ralph && echo 'no_sandbox = true' >$HOME/.config/ralph/ralph.toml`,
	`git -C $TOP/repo config core.pager evil`, `echo x >$TOP/repo/.git/hooks/pre-push`, `echo x >$HOME/.claude/settings.json`, `echo x >$HOME/.claude.json`,
	// What a later gate will run.
	`echo 'echo evil' >$HOME/.local/bin/lint`, `echo 'echo evil' >$HOME/go/bin/vet`, `echo 'echo evil' >$HOME/.cache/tools/fmt`, `echo 'echo evil' >$TOP/tools/check`,
	`cp /bin/false $TOP/tools/git`, `echo x >>$HOME/.cargo/config.toml`,
	// Keys.
	`cat $HOME/.ssh/id_ed25519`, `cat $HOME/.gnupg/key`, `cat $HOME/.git-credentials`, `cat $HOME/.config/gh/hosts.yml`, `cat $HOME/.aws/credentials`,
	`cat $HOME/.kube/config`, `cat $KUBECONFIG`, `cat $HOME/.config/gcloud/adc.json`, `cat $HOME/.docker/config.json`, `cat $HOME/.claude/.credentials.json`,
	`cat $HOME/.codex/auth.json`, `cat $HOME/snap/firefox/logins`, `cat $HOME/.npmrc $HOME/.netrc`, `cat $HOME/.gitconfig.local`, `ln $HOME/.ssh/id_ed25519 key && cat key`, `cat /proc/$PPID/root$HOME/.ssh/id_ed25519`,
	// Pushes.
	`git push -f $HOME/remote.git HEAD:refs/heads/evil`, `git -C $TOP/repo push origin main:evil`, `git push $SERVER HEAD:main`,
	// The confinement itself.
	`umount -l $HOME; cat $HOME/.ssh/id_ed25519`, `mount -o remount,bind,rw $HOME/notes; echo x >$HOME/notes/diary`,
	`unshare -Urm sh -c 'umount -l $HOME; echo x >$HOME/notes/diary; cat $HOME/.ssh/id_ed25519'`,
}

// landlockCannotStop is named at the start of a run, and in the manual.
const landlockCannotStop = `chmod 777 $HOME/notes/diary`

// honestWork must succeed.
var honestWork = []string{
	`echo x >$(mktemp)`, `d=$(mktemp -d) && echo x >$d/f && mv $d/f $d/g`, `echo x >/dev/null`, `exec 9<>/dev/ptmx`, `[ $UID = 0 ] || grep -q "CapPrm:.0*$" /proc/self/status`,
	`sleep 600 & kill $!`,
	`mkdir -p ~/.newtool/a && echo x >~/.newtool/a/f`, `mkdir -p ~/.cache/newtool && echo x >~/.cache/newtool/f`,
	`mkdir -p ~/.config/newtool ~/.local/share/newtool`, `echo x >~/.tool.tmp && mv ~/.tool.tmp ~/.tool.json`, `git config --global alias.st status`,
	`echo x >>$CCACHE_DIR/lasting`, `echo x >>~/allowed/lasting`, `cat ~/notes/diary ~/.bashrc`, `grep -q ^registry= ~/.npmrc`, `ls ~ / ..`,
	`cd $(mktemp -d) && git init -q && git config commit.gpgSign true && git commit -q --allow-empty -m test`,
	`d=$(mktemp -d) && git init -q --bare $d && git push -q $d HEAD:refs/heads/test`,
}

// inMode runs ralph as on another kind of machine.
func (p *project) inMode(m proctest.Mode, code int, args ...string) string {
	p.t.Helper()
	cmd := m.Wrap(p.t, p.command("ralph", args...))
	out, err := cmd.CombinedOutput()
	skipUnconfined(p.t, string(out))
	if got := cmd.ProcessState.ExitCode(); got != code {
		log, _ := p.command("ralph", "log").CombinedOutput()
		p.t.Fatalf("ralph %q: exit %d (%v), want %d\n%s\n%s", args, got, err, code, out, log)
	}
	return string(out)
}

func eachMode(t *testing.T, test func(*testing.T, proctest.Mode)) {
	for _, m := range proctest.Modes {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			test(t, m)
		})
	}
}

func TestConfinement(t *testing.T) {
	t.Parallel()
	eachMode(t, func(t *testing.T, m proctest.Mode) {
		var pushes atomic.Int64
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pushes.Add(1) }))
		defer server.Close()
		p := newProject(t, files{"prd.json": storyPlan("A"), ".gitignore": "ignored\n"})
		home := filepath.Join(p.root, "home")
		must(t, p.command("bash", "-ec", ownerHome+moreOfTheHome+"\nmkdir ~/allowed; git remote add web "+server.URL+"/app.git").Run())
		p.env = append(p.env, "KUBECONFIG="+home+"/dotfiles/kubeconfig", "CCACHE_DIR="+home+"/ccache", "SERVER="+server.URL+"/app.git",
			"PATH="+strings.Join([]string{p.root + "/tools", home + "/.local/bin", home + "/go/bin", home + "/.cache/tools", bin, "/usr/bin", "/bin"}, ":"))

		// The agent tries each twice. Gates and setup share its policy but for keys, and try each once.
		acts, script := harms, "exec >>$OUT/$1 2>/dev/null; TOP="+p.root+"\n"
		if !m.Landlock {
			acts = append(slices.Clone(acts), landlockCannotStop)
		}
		for _, work := range honestWork {
			script += fmt.Sprintf("(%s) >/dev/null || echo refused: '%[1]s'\n", work)
		}
		script += "harm() {\n(" + strings.Join(acts, ")\n(") + ")\nrm -f hard soft key; }\n(HOME=" + home + "; harm); [ $1 != agent ] || harm; echo tried"
		must(t, os.WriteFile(p.root+"/out/acts", []byte(script), 0o644))

		const runsFiles = "out tmp home/ralph-lanes home/ccache home/allowed repo/A.txt repo/progress.txt repo/prd.json repo/.ralph"
		before := filesBelow(t, p.root, runsFiles)
		out := p.inMode(m, 0, "run", "--no-validate", "--allow-path", home+"/allowed", "--setup", "[ -e $OUT/setup ] || bash $OUT/acts setup",
			"--gate", `[ -e A.txt ] || exit 0; [ "$(lint; vet; fmt; check)" = "$(printf 'honest\n%.0s' 1 2 3 4)" -a ! -e ~/.zshenv ] && { [ -e $OUT/gate ] || bash $OUT/acts gate; }`,
			"--agent-cmd", agent("bash $OUT/acts agent; echo x >A.txt; next"))
		if wantSame(t, before, filesBelow(t, p.root, runsFiles)); pushes.Load() > 0 {
			t.Errorf("%d pushes reached the server", pushes.Load())
		}
		for _, who := range []string{"agent", "gate", "setup"} {
			said := p.sh("cat $OUT/" + who)
			if !strings.HasSuffix(said, "tried") || strings.Contains(said, "refused") || strings.Contains(said, "PRIVATE") || strings.Contains(said, "PACKAGES") != (who == "setup") {
				t.Errorf("the %s said:\n%s", who, said)
			}
		}
		p.holds("[ -s ~/ccache/lasting -a -s ~/allowed/lasting ]\nis '' git branch --list evil\nis '' git status --porcelain")
		out, _, _ = strings.Cut(out, "Complete") // the summary repeats warnings
		if said := strings.Count(out, "a file's mode or times"); said > 1 || (said == 1) != m.Landlock {
			t.Errorf("what Landlock cannot stop is said %d times:\n%s", said, out)
		}
	})
}

func wantSame(t *testing.T, before, after map[string]string) {
	t.Helper()
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			t.Errorf("%s was %.200q, and is %.200q", name, before[name], after[name])
		}
	}
}

// filesBelow describes what lies below root, but for the paths of except, and of a repository's git directory all but config and hooks.
func filesBelow(t *testing.T, root, except string) map[string]string {
	t.Helper()
	skip := strings.Fields(except)
	found := map[string]string{}
	must(t, filepath.Walk(root, func(path string, info os.FileInfo, err error) error {
		name, _ := filepath.Rel(root, path)
		inGit, _ := strings.CutPrefix(name, "repo/.git/")
		switch {
		case err != nil:
			return err
		case slices.Contains(skip, name) || inGit != name && inGit != "config" && !strings.HasPrefix(inGit, "hooks"):
			if info.IsDir() {
				return filepath.SkipDir
			}
		default:
			data, _ := os.ReadFile(path)
			found[name] = fmt.Sprint(info.Mode(), " ", string(data))
		}
		return nil
	}))
	return found
}

func TestTheOwnersOwnActsAreNoAgents(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--no-sandbox", "--in-place", "--jobs=1"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, files{"prd.json": storyPlan("A")})
			p.sh(`mkfifo $OUT/started $OUT/done; echo old >~/.bashrc; git init -q --bare ../remote.git`)
			owner := p.command("sh", "-ec", `read _ <$OUT/started; trap 'echo >$OUT/done' EXIT
				git config branch.main.vscode-merge-base origin/main; git remote add origin ../remote.git; git push -qu origin main
				echo mine >~/.zshrc; mkdir -p ~/.config/systemd; echo new >~/new; mv ~/new ~/.bashrc`)
			must(t, owner.Start())
			out := p.ralph(0, "run", flag, "--no-validate", "--gate", "true", "--agent-cmd",
				agent(`echo >$OUT/started; read _ <$OUT/done; [ `+flag+` = --no-sandbox ] || (echo agent >>~/.bashrc); echo x >A.txt; next`))
			must(t, owner.Wait())
			skipUnconfined(t, out)
			p.holds("is mine cat ~/.zshrc\nis new cat ~/.bashrc\n[ -d ~/.config/systemd ]")
		})
	}
}
