package lane_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/lane"
)

func TestBriefing(t *testing.T) {
	for _, c := range []struct {
		name, plan, text string
		given, withheld  string
	}{
		{name: "an agent's own files",
			given:    ".claude/settings.local.json .claude/skills/a/SKILL.md .claude/skills/a/run.py .codex/config.toml .mcp.json CLAUDE.local.md src/CLAUDE.local.md",
			withheld: ".claude/ralph-loop.local.md .claude/worktrees/x/CLAUDE.md .codex/auth.json node_modules/x/CLAUDE.md src/new.go"},
		{name: "beside a plan", plan: "specs/cart/tasks.md",
			given:    "specs/cart/contracts/api.yaml specs/cart/spec.md",
			withheld: "notes.md specs/cart/loop.md specs/cart/secrets.yaml specs/cart/try.go specs/other/spec.md"},
		{name: "beside a plan at the top", plan: "prd.json", given: "SPEC.md", withheld: "docs/draft.md mine.txt package.json"},
		{name: "named by the plan", plan: "plans/a.md", text: "See `private/idea.txt`, [this](../docs/b.md), ../../out.md and src/new.go.",
			given: "docs/b.md private/idea.txt", withheld: "docs/c.md src/new.go"},
	} {
		t.Run(c.name, func(t *testing.T) {
			user := newUser(t, ".gitignore", ".claude/\nCLAUDE.local.md\nprivate/\nnode_modules/\n", "src/old.go", "", "AGENTS.md", "committed")
			for _, p := range strings.Fields(c.given + " " + c.withheld) {
				user.Write(p, "x")
			}
			if user.Write("AGENTS.md", "edited"); c.plan != "" {
				user.Write(c.plan, c.text)
			}
			f := open(t, user.Dir)
			given := strings.Fields(c.given)
			equal(t, "given to a gate", slices.ContainsFunc(given, f.has), false)
			f.start.Briefing = get(f.cache.Briefing(t.Context(), c.plan))(t)
			equal(t, "the briefing", strings.Join(f.start.Briefing, " "), c.given)
			f.reset()
			equal(t, "what git shows", f.sh("cat "+c.given+" >/dev/null; git status --short; cat AGENTS.md"), "committed")
			f.sh("rm .gitignore")
			f.wantWork("-.gitignore")
		})
	}
}

func TestALinkedSkillIsCopied(t *testing.T) {
	user, shared := newUser(t), gittest.Folder(t)
	shared.Write("SKILL.md", "shared")
	user.Write(".claude/skills/.keep", "")
	must(t, os.Symlink(shared.Dir, user.Path(".claude/skills/a")))
	f := open(t, user.Dir)
	f.start.Briefing = get(f.cache.Briefing(t.Context(), ""))(t)
	f.reset()
	equal(t, "the skill", f.sh("test ! -L .claude/skills/a; cat .claude/skills/a/SKILL.md"), "shared")
}

func (f *fixture) dropped(script string) string {
	f.t.Helper()
	must(f.t, f.Mark("turn"))
	f.sh(`w() { for p; do mkdir -p "$(dirname "$p")"; echo "$p" >"$p"; done; }; ` + script)
	f.snapshot()
	var paths []string
	for _, c := range get(f.Dropped(f.t.Context()))(f.t) {
		equal(f.t, "what is stored", string(get(f.repo.Read(f.t.Context(), c.New.ID))(f.t)), c.Path+"\n")
		paths = append(paths, c.Path)
	}
	return strings.Join(paths, " ")
}

func TestDroppedTellsWorkFromOutput(t *testing.T) {
	user := newUser(t, ".gitignore", "lib/\nbuild/\ndist/\n*.json\n*.log\n*.gen.go\n.next\nnode_modules\n", "src/a.js", "", "tool/Makefile", "")
	user.Write("src/types.gen.go", "made by the owner's tools", "SPEC.md", "the owner's")
	f := open(t, user.Dir)
	f.start.Briefing = []string{"SPEC.md"}
	f.reset()
	equal(t, "of output", f.dropped("w dist/a.js tool/build/a.c .next/a.js node_modules/a/a.js run.log coverage.json credentials.json src/types.gen.go src/b.js"), "")
	const work = "SPEC.md src/build/step.js src/fixture.json src/lib/util.js"
	equal(t, "of work", f.dropped("w "+work), work)
	f.reset()
	f.sh("sleep 2.1") // so that the folders' listings are kept
	equal(t, "of a later turn", f.dropped("true"), "")
	equal(t, "of an edit", f.dropped("w src/lib/util.js; sleep 0.05"), "src/lib/util.js")
	equal(t, "of a new file", f.dropped("w tool/new.json"), "tool/new.json")
}

func TestSourceIsInTheSnapshotOrDropped(t *testing.T) {
	user := newUser(t, "src/old.go", "old")
	f := open(t, user.Dir)
	f.start.Fresh = true
	rapid.Check(t, func(rt *rapid.T) {
		folders, names := rapid.SampledFrom([]string{"", "src/", "src/lib/", "lib/", "src/build/"}), rapid.SampledFrom([]string{"a.go", "b.sql"})
		rules := rapid.SliceOfN(rapid.SampledFrom([]string{"lib/", "build", "*.sql", "!b.sql", "/src/*", "a.*"}), 0, 3).Draw(rt, "rules")
		written := map[string]bool{}
		for range 3 {
			written[folders.Draw(rt, "folder")+names.Draw(rt, "name")] = true
		}
		f.reset()
		want := slices.Sorted(maps.Keys(written))
		got := strings.Fields(f.dropped("printf '%s\\n' '" + strings.Join(rules, "' '") + "' >.gitignore; w " + strings.Join(want, " ")))
		_, work := f.snapshot()
		got = append(got, strings.Fields(strings.NewReplacer("+.gitignore", "", "+", "").Replace(work))...)
		if slices.Sort(got); !slices.Equal(got, want) {
			rt.Fatalf("kept %q, want %q", got, want)
		}
	})
}

func TestLanesLieBelowNoDotFolder(t *testing.T) {
	home := gittest.Folder(t).Dir
	if strings.Contains(home, "/.") {
		t.Skip("the temporary folder is hidden itself")
	}
	user := newUser(t)
	t.Setenv("HOME", home)
	if dir := open(t, user.Dir).Dir; !strings.HasPrefix(dir, home+"/") || strings.Contains(dir, "/.") {
		t.Errorf("the lane is at %s", dir)
	}
}

func TestALaneInTheCacheFolderIsSalvagedAndRemoved(t *testing.T) {
	user, home := newUser(t, "a", "a"), gittest.Folder(t).Dir
	t.Setenv("HOME", home)
	cache := get(os.UserCacheDir())(t)
	if !strings.Contains(cache, "/.") || strings.Contains(home, "/.") {
		t.Skip("lanes are in the cache folder here")
	}
	t.Setenv("XDG_CACHE_HOME", filepath.Join(home, "visible"))
	old := open(t, user.Dir)
	must(t, old.Mark("turn"))
	old.sh("echo work >new")
	must(t, old.Close())
	must(t, os.Rename(filepath.Join(home, "visible"), cache))

	t.Setenv("XDG_CACHE_HOME", "")
	f := &fixture{t: t, repo: get(git.Open(t.Context(), user.Dir))(t), start: old.start}
	defer f.repo.Close()
	f.cache = get(lane.NewCache(t.Context(), f.repo))(t)
	f.Lane = get(f.cache.Former("agent-1"))(t)
	equal(t, "recovered", get(f.Recover(t.Context(), "turn", f.start.Tree))(t), true)
	f.wantWork("+new")
	must(t, f.Close())
	get(f.cache.Remove(context.Background()))(t)
	equal(t, "left", len(get(os.ReadDir(filepath.Join(cache, "ralph", "lanes")))(t)), 0)
}
