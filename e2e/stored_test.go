package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
	for _, journal := range journals {
		t.Run(strings.TrimPrefix(journal, "testdata/stored/"), func(t *testing.T) {
			t.Parallel()
			p := restore(t, journal)
			interrupted := filepath.Base(journal) == "interrupted.jsonl"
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

func restore(t *testing.T, journal string) *project {
	events, err := os.ReadFile(journal)
	must(t, err)
	var first struct{ Run struct{ ID, Branch string } }
	must(t, json.NewDecoder(strings.NewReader(string(events))).Decode(&first))
	bundle, err := filepath.Abs(strings.TrimSuffix(journal, ".jsonl") + ".bundle")
	must(t, err)
	p := newProject(t, nil)
	p.sh("git fetch -q --update-head-ok '" + bundle + "' '+refs/*:refs/*' && git checkout -qf " + first.Run.Branch)
	p.write(files{".git/ralph/runs/" + first.Run.ID + "/journal.jsonl": string(events)})
	return p
}
