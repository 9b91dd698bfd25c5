package sandbox

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world makes files, and folders where a name ends in a slash. Each file holds its name.
func world(t testing.TB, names string) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	fill(t, dir, names)
	return dir
}

func fill(t testing.TB, dir, names string) {
	for name := range strings.FieldsSeq(names) {
		must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
		if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
		}
	}
}

// listing names the files below dir, with @ after a link.
func listing(t *testing.T, dir string) string {
	var names []string
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type() == fs.ModeSymlink {
			names = append(names, name+"@")
		} else if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return strings.Join(names, " ")
}

func TestRedact(t *testing.T) {
	for file, want := range map[string]string{
		"registry=https://r.example/\n//r.example/:_authToken=SECRET\n_auth = SECRET\n//r.example/:_password=SECRET\nalways-auth=true\n": "registry=https://r.example/\nalways-auth=true\n",
		"npmScopes:\n  a:\n    npmRegistryServer: \"https://r.example\"\n    npmAuthToken: \"SECRET\"\n    npmAuthIdent: me:SECRET\n":    "npmScopes:\n  a:\n    npmRegistryServer: \"https://r.example\"\n",
		"\"//r.example/:_authToken\" \"SECRET\"\nregistry \"https://r.example\"\n":                                                       "registry \"https://r.example\"\n",
		"[global]\nindex-url = https://me:SECRET@r.example/simple\nproxy = http://me:needed@proxy:8080\n":                                "[global]\nindex-url = https://r.example/simple\nproxy = http://me:needed@proxy:8080\n",
		"index-url = https://me:SECRET@proxy.example/simple\n//proxy.example/:_authToken=SECRET\n":                                       "index-url = https://proxy.example/simple\n",
		"index-url = https://me@work.example:SECRET@r.example/simple\n":                                                                  "index-url = https://r.example/simple\n",
		"<settings><servers>\n<server><password>SECRET</password></server></servers><mirrors/></settings>":                               "<settings><mirrors/></settings>",
		"org.gradle.jvmargs=-Xmx2g\nnexusPassword=SECRET\ngpr.key=SECRET\nsystemProp.https.proxyPassword=needed\n":                       "org.gradle.jvmargs=-Xmx2g\nsystemProp.https.proxyPassword=needed\n",
		"---\nBUNDLE_JOBS: \"4\"\nBUNDLE_GEMS__EXAMPLE__COM: \"me:SECRET\"\nBUNDLE_GITHUB__COM: \"SECRET\"\n":                            "---\nBUNDLE_JOBS: \"4\"\n",
		"{\n \"auths\": {\"r\": {\n  \"auth\": \"SECRET\",\n  \"identitytoken\": \"SECRET\"\n}}, \"currentContext\": \"c\"}":             "{\n \"auths\": {\"r\": {\n  \"auth\": \"\",\n  \"identitytoken\": \"\"\n}}, \"currentContext\": \"c\"}",
		"[user]\n\tsigningkey = ABC\n[github]\n\ttoken = SECRET\n[url \"https://SECRET@h/\"]\n\tinsteadOf = ssh://git@h/\n":              "[user]\n\tsigningkey = ABC\n[github]\n[url \"https://h/\"]\n\tinsteadOf = ssh://git@h/\n",
		"[install.scopes]\na = { token = \"SECRET\", url = \"https://r.example/\" }\n":                                                   "[install.scopes]\na = { token = \"\", url = \"https://r.example/\" }\n",
	} {
		if got := string(redact([]byte(file))); got != want {
			t.Errorf("of\n%s\nis left\n%s\nwant\n%s", file, got, want)
		}
	}
}

// Whatever the rules, a path has the access of the deepest and latest that covers it.
func TestZonesAgreeWithTheRules(t *testing.T) {
	paths := strings.Fields("a a/b a/b/c a/b-c a-b a/d ab ab/c")
	dir := world(t, strings.Join(paths, "/ ")+"/")
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var p Policy
		for range random.IntN(8) {
			p.Add([]Access{Read, Write, Deny}[random.IntN(3)], dir+"/"+paths[random.IntN(len(paths))])
		}
		all := p.zones()
		for _, path := range paths {
			best := Rule{Access: Read}
			for _, r := range p.Rules {
				if strings.HasPrefix(dir+"/"+path+"/", r.Path+"/") && len(r.Path) >= len(best.Path) {
					best = r
				}
			}
			if got := all.at(dir + "/" + path); got != best.Access {
				t.Fatalf("under %v, %s has %s, want %s", p.Rules, path, got, best.Access)
			}
		}
	}
}

func TestAStandInKeepsOnlyWhatShouldLast(t *testing.T) {
	home, dir := world(t, ".bashrc .ssh/id .tool/settings .tool/sessions/old .config/app/a notes/a"), world(t, "")
	u, p := User{Home: home}, Policy{Home: Home{Dir: dir, Path: home}}
	u.Put(&p, Deny, "~/.ssh", "~/.tool/sessions")
	u.Put(&p, Copy, "~/.tool/settings")
	u.Open(&p, "$XDG_CONFIG_HOME")
	p.Home.Lasting, p.Home.Fleeting = u.Paths("~/.tool/sessions"), u.Paths("~/.tool/sessions/*/memory", "~/.npmrc")
	step := func(removable string, then func(string) error, want string) {
		t.Helper()
		_, err := p.prepare(true)
		must(t, err)
		fill(t, dir+"/home", removable)
		must(t, then(dir))
		if got := listing(t, dir+"/home"); got != want {
			t.Errorf("after %s it holds\n%s, want\n%s", removable, got, want)
		}
	}
	step("", func(string) error { return nil }, ".bashrc@ .config/app@ .tool/settings notes@")
	step(".sdk/bin/cc .config/sdk/a .npmrc", Keep, ".bashrc@ .config/app@ .config/sdk/a .sdk/bin/cc notes@")
	step(".zshenv .config/git/config .tool/NOTES .tool/sessions/1/log .tool/sessions/1/memory/a", Clear,
		".bashrc@ .config/app@ .config/sdk/a .sdk/bin/cc .tool/sessions/1/log notes@")
	must(t, os.RemoveAll(home+"/notes"))
	step("", Reset, ".bashrc@ .config/app@ .tool/sessions/1/log")

	// A link in the place of an open folder must not lead the next filling into the real one.
	must(t, os.RemoveAll(dir+"/home/.config"))
	must(t, os.Symlink(home+"/.config", dir+"/home/.config"))
	step("", Clear, ".bashrc@ .config/app@ .tool/sessions/1/log")
	if got := listing(t, home); got != ".bashrc .config/app/a .ssh/id .tool/sessions/old .tool/settings" {
		t.Errorf("the home folder holds %s", got)
	}
}

func TestALoginAndItsCopyFollowEachOther(t *testing.T) {
	home, dir := world(t, ".tool/"), world(t, "")
	original, copied := home+"/.tool/auth.json", dir+"/home/.tool/auth.json"
	must(t, os.WriteFile(original, []byte("1"), 0o600))
	p := Policy{Home: Home{Dir: dir, Path: home}}
	User{Home: home}.Put(&p, Login, "~/.tool/auth.json")
	l, err := p.prepare(true)
	must(t, err)
	s := Sandbox{logins: l.logins}
	for _, c := range []struct{ file, write, want string }{
		{copied, "2", "2 2"}, {original, "3", "3 3"}, {copied, `{"half`, `3 {"half`}, {copied, "4", "4 4"},
	} {
		must(t, os.WriteFile(c.file, []byte(c.write), 0o600))
		s.Renew()
		theirs, _ := os.ReadFile(original)
		ours, _ := os.ReadFile(copied)
		if got := fmt.Sprintf("%s %s", theirs, ours); got != c.want {
			t.Errorf("after %s, they hold %s, want %s", c.write, got, c.want)
		}
	}
	must(t, os.WriteFile(copied, []byte("5"), 0o600))
	s.Sweep()
	if theirs, _ := os.ReadFile(original); string(theirs) != "5" || listing(t, dir+"/home") != "" {
		t.Errorf("at the end the login is %s, and the stand-in holds %q", theirs, listing(t, dir+"/home"))
	}
}

// This shows what the profile says. It has never been run.
func TestSeatbeltProfile(t *testing.T) {
	top := world(t, `tmp/home/.ssh/id tmp/home/lanes/1/ tmp/home/lanes/2/ tmp/a/"quoted"/`)
	home := top + "/tmp/home"
	p := Policy{Home: Home{Dir: home + "/lanes/1.home", Path: home, Account: home, Open: []string{home}}}
	p.Rules = []Rule{{Write, top + "/tmp"}, {Read, home}, {Read, top + `/tmp/a/"quoted"`}, {Deny, home + "/.ssh"}, {Deny, home + "/lanes"}, {Write, home + "/lanes/1"}}
	l, err := p.prepare(true)
	must(t, err)
	c := Command{Path: "/bin/sh", Argv: []string{"sh", "-c", "true"}, Env: []string{"HOME=" + home}}
	l.seatbelt(&c)

	at := slices.Index(c.Argv, "-p")
	profile := c.Argv[at+1]
	for define := range slices.Chunk(c.Argv[1:at], 2) {
		name, path, _ := strings.Cut(define[1], "=")
		profile = strings.ReplaceAll(profile, `(param "`+name+`")`, strings.TrimPrefix(path, top))
	}
	const want = `(version 1)
(allow default)
(deny file-write*)
(allow file-write* (subpath "/dev"))
(allow file-read-data (subpath /tmp)) (allow file-write* (subpath /tmp))
(allow file-read-data (subpath /tmp/a/"quoted")) (deny file-write* (subpath /tmp/a/"quoted"))
(allow file-read-data (subpath /tmp/home)) (deny file-write* (subpath /tmp/home))
(deny file-read-data (subpath /tmp/home/.ssh)) (deny file-write* (subpath /tmp/home/.ssh))
(deny file-read-data (subpath /tmp/home/lanes)) (deny file-write* (subpath /tmp/home/lanes))
(allow file-read-data (subpath /tmp/home/lanes/1)) (allow file-write* (subpath /tmp/home/lanes/1))
(allow file-read-data (subpath /tmp/home/lanes/1.home/home)) (allow file-write* (subpath /tmp/home/lanes/1.home/home))
(allow file-read-data (literal /tmp/home/lanes))
(allow file-read-data (literal /tmp/home/lanes/1.home))
(deny file-write-unlink (literal /tmp/a))
(deny file-write-unlink (literal /tmp/home))`
	if profile != want {
		t.Errorf("the profile is\n%s", profile)
	}
	got := strings.ReplaceAll(strings.Join(slices.Concat([]string{c.Path}, c.Argv[at+2:], c.Env), " "), home, "~")
	if got != `/usr/bin/sandbox-exec -- /bin/sh -c true HOME=~/lanes/1.home/home JAVA_TOOL_OPTIONS="-Duser.home=~/lanes/1.home/home"` {
		t.Errorf("it starts as %s", got)
	}
}
