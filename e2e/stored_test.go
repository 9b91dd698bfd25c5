package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/journal"
)

// Each folder of testdata/stored holds runs as a release left them: its refs and
// objects in a bundle, and its journal. They are never made again, only added to.
func TestStoredRunsOpenWhole(t *testing.T) {
	t.Parallel()
	journals, err := filepath.Glob("testdata/stored/*/*.jsonl")
	must(t, err)
	if len(journals) == 0 {
		t.Fatal("no stored run was found")
	}
	for _, file := range journals {
		t.Run(strings.TrimPrefix(file, "testdata/stored/"), func(t *testing.T) {
			t.Parallel()
			wantEveryFieldRead(t, file)
			p := restore(t, file)
			interrupted := filepath.Base(file) == "interrupted.jsonl"
			before := p.status()
			if want := map[bool]string{true: "interrupted", false: "complete"}[interrupted]; before.State != want || before.Items[0].Evidence != "proved" {
				t.Fatalf("status = %+v, want %s with its first item proved", before, want)
			}
			p.ralph(0, "report")
			p.ralph(0, "run")
			p.ralph(0, "verify")
			after := p.status()
			if after.Items[0] != before.Items[0] || after.Items[1].Attempts != 1 || after.Items[2].Evidence != "reviewed" {
				t.Errorf("status went from %+v to %+v", before, after)
			}
			if kept := p.sh("git ls-files half") != ""; kept != interrupted {
				t.Errorf("the interrupted turn's file is on the branch: %t, want %t", kept, interrupted)
			}
		})
	}
}

// This run was killed in the gates of item two, with the finished work of item three on top of two's.
func TestStoredWorkOnUnlandedWorkLandsWithNoNewTurn(t *testing.T) {
	t.Parallel()
	p := restore(t, "testdata/stored/format-1-overlap/interrupted.jsonl")
	p.holds("[ ! -e two -a ! -e three ]\ngit gc -q --prune=now")
	says(t, p.ralph(0, "run"), "Made the first file.", "Each file has one line", "Describe the files")
	p.holds(`[ ! -e "$OUT/turns" ]
		is 'one two three' echo $(git log --reverse --format='%(trailers:key=Ralph-Item,valueonly)')
		is 'half prd.json progress.txt three' echo $(git show --format= --name-only)`)
}

// wantEveryFieldRead fails if a stored event has a field that is lost when it is read.
func wantEveryFieldRead(t *testing.T, file string) {
	t.Helper()
	events, err := os.Open(file)
	must(t, err)
	defer events.Close()
	decoder := json.NewDecoder(events)
	for decoder.DisallowUnknownFields(); decoder.More(); {
		must(t, decoder.Decode(&journal.Event{}))
	}
}

// restore returns a project that holds the run of a stored journal, on its branch.
func restore(t *testing.T, file string) *project {
	events, err := os.ReadFile(file)
	must(t, err)
	var first struct{ Run struct{ ID, Branch string } }
	must(t, json.NewDecoder(strings.NewReader(string(events))).Decode(&first))
	bundle, err := filepath.Abs(strings.TrimSuffix(file, ".jsonl") + ".bundle")
	must(t, err)
	p := newProject(t, nil)
	p.sh("git fetch -q --update-head-ok '" + bundle + "' '+refs/*:refs/*' && git checkout -qf " + first.Run.Branch)
	p.write(files{".git/ralph/runs/" + first.Run.ID + "/journal.jsonl": string(events)})
	return p
}
