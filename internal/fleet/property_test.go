package fleet

import (
	"bytes"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/git"
	"ralph/internal/secret"
	"ralph/internal/worker"
)

func newRepo(t *testing.T) *git.Repo {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	repo, err := git.Init(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, repo.Close()) })
	return repo
}

func treeOf(t *rapid.T, repo *git.Repo, files map[string]string) git.ID {
	var changes []git.Change
	for name, content := range files {
		blob, err := repo.WriteBlob(t.Context(), []byte(content))
		if err != nil {
			t.Fatal(err)
		}
		changes = append(changes, git.Change{Path: name, New: git.Entry{Mode: git.Regular, ID: blob}})
	}
	tree, err := repo.Edit(t.Context(), "", changes...)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestBundleComesOutAsItWentIn(t *testing.T) {
	repo := newRepo(t)
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SliceOf(rapid.Byte())
		in := bundle{
			manifest: manifest{Turn: &worker.Turn{Prompt: rapid.String().Draw(t, "prompt")}},
			tree:     treeOf(t, repo, rapid.MapOf(rapid.SampledFrom([]string{"log", "note.json", "a/b"}), rapid.String()).Draw(t, "files")),
			log:      content.Draw(t, "log"), patch: content.Draw(t, "patch"),
		}
		id, err := pack(t.Context(), repo, in, "")
		if err != nil {
			t.Fatal(err)
		}
		out, err := unpack(t.Context(), repo, id)
		if err != nil || !reflect.DeepEqual(out.manifest, in.manifest) || out.tree != in.tree || !bytes.Equal(out.log, in.log) || !bytes.Equal(out.patch, in.patch) {
			t.Fatalf("got %+v (%v), want %+v", out, err, in)
		}
	})
}

func TestOnlyFilesThatGainedASecretAreWithheld(t *testing.T) {
	repo := newRepo(t)
	const value = "s3cret-of-this-worker"
	rapid.Check(t, func(t *rapid.T) {
		before := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "d/c"}), rapid.SampledFrom([]string{"old", "same"})).Draw(t, "before")
		after := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "d/c", "d/" + value}), rapid.SampledFrom([]string{"new", "same", "\x00" + value})).Draw(t, "after")
		want := maps.Clone(after)
		for name, content := range after {
			if !strings.Contains(name+content, value) {
				continue
			} else if delete(want, name); before[name] != "" {
				want[name] = before[name]
			}
		}
		got, why, err := withhold(t.Context(), repo, []secret.Secret{{Name: "TOKEN", Value: value}}, treeOf(t, repo, before), treeOf(t, repo, after))
		if err != nil || got != treeOf(t, repo, want) || (len(why) == 0) != maps.Equal(want, after) || strings.Contains(strings.Join(why, ""), value) {
			t.Fatalf("got %s, %q, %v; want the files %q", got, why, err, want)
		}
	})
}

func TestSessionKeepsAnyIDOfAnAgent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := session{"host-0a1b2c", rapid.IntRange(1, 32).Draw(t, "lane"), rapid.StringMatching(`[a-z/0-9]*`).Draw(t, "id")}
		if out := parseSession(in.String()); out != in {
			t.Fatalf("got %+v, want %+v", out, in)
		}
	})
	for _, local := range []string{"", "0b7c-41", "/home/me/session.jsonl", "a/0/b"} {
		if got := parseSession(local); got != (session{}) {
			t.Errorf("%q is read as %+v", local, got)
		}
	}
}

func TestLaneHasOneHolderAndNeverIdlesBesideAClaim(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const count = 3
		l, held := newLanes(count), map[int]bool{}
		var open []*claim
		t.Repeat(map[string]func(*rapid.T){
			"claim": func(t *rapid.T) { open = append(open, l.claim(rapid.IntRange(0, count).Draw(t, "want"))) },
			"withdraw": func(t *rapid.T) {
				if len(open) == 0 {
					t.Skip()
				}
				l.withdraw(open[0])
				open = open[1:]
			},
			"give": func(t *rapid.T) {
				lane := rapid.IntRange(1, count).Draw(t, "lane")
				if !held[lane] {
					t.Skip()
				}
				delete(held, lane)
				l.give(lane)
				if i := slices.IndexFunc(open, func(c *claim) bool { return c.want == lane }); i >= 0 && len(open[i].granted) == 0 {
					t.Fatalf("lane %d did not go to its correction", lane)
				}
			},
			"": func(t *rapid.T) {
				open = slices.DeleteFunc(open, func(c *claim) bool {
					if len(c.granted) == 0 {
						return false
					}
					lane := <-c.granted
					if held[lane] || lane < 1 || lane > count || c.want != 0 && c.want != lane {
						t.Fatalf("a claim of %d got %d, beside %v", c.want, lane, held)
					}
					held[lane] = true
					return true
				})
				for _, c := range open {
					if c.want == 0 && len(held) < count || c.want != 0 && !held[c.want] {
						t.Fatalf("a claim of %d waits, with only %v held", c.want, held)
					}
				}
			},
		})
	})
}

func TestAddressWithALoginIsKnown(t *testing.T) {
	for remote, want := range map[string]bool{
		"git@example.com:team/app.git": false, "ssh://git@example.com/app.git": false, "https://example.com/app.git": false, "/srv/app.git": false,
		"https://token@example.com/app.git": true, "https://me:pass@example.com/app.git": true, "ssh://me:pass@example.com/app.git": true,
		"https://example.com/app.git?token=x": true, "https://me:p%ss@example.com/app.git": true,
	} {
		if got := holdsLogin(remote); got != want {
			t.Errorf("holdsLogin(%q) = %t, want %t", remote, got, want)
		}
	}
}
