package backlog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"testing/fstest"

	"ralph/internal/plan"
)

const folder = "backlog/tasks"

func write(files fstest.MapFS, n int, status string) {
	files[fmt.Sprintf("%s/task-%d - Work.md", folder, n)] = &fstest.MapFile{Data: fmt.Appendf(nil,
		"---\nid: task-%d\ntitle: Work %[1]d\nstatus: %s\nassignee: []\ndependencies: [task-%d]\n---\n\n"+
			"## Description\n\nDo the *work*.\n\n## Acceptance Criteria\n\n- [ ] #1 It works\n- [ ] #2 It is tested\n", n, status, n-1)}
}

func project(tasks int) fstest.MapFS {
	files := fstest.MapFS{}
	for n := range tasks {
		write(files, n+1, "To Do")
	}
	return files
}

func TestACacheGivesTheSameAnswers(t *testing.T) {
	t.Parallel()
	files, cached, random := project(4), Format{}.Cached().(Format), rand.New(rand.NewPCG(1, 2))
	for range 100 {
		write(files, 1+random.IntN(5), []string{"To Do", "Done", "Blocked", "[broken"}[random.IntN(7)%4])
		got, want := cached.Parse(folder, nil, files), Format{}.Parse(folder, nil, files)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
		if len(got.Items) == 0 {
			continue
		}
		got.Items[0].Criteria[0] = "changed by the caller"
		// The edit is never saved, so none of it may show in a later one.
		edit := plan.SetState{Item: random.IntN(4), State: []plan.State{plan.Open, plan.Done}[random.IntN(2)]}
		gotFiles, gotErr := cached.ApplyAll(folder, files, edit)
		wantFiles, wantErr := Format{}.ApplyAll(folder, files, edit)
		if gotErr != nil || wantErr != nil || !reflect.DeepEqual(gotFiles, wantFiles) {
			t.Fatalf("%+v: got %q, %v, want %q, %v", edit, gotFiles, gotErr, wantFiles, wantErr)
		}
	}
}

func TestACacheParsesOnlyChangedFiles(t *testing.T) {
	t.Parallel()
	files, cached := project(2), Format{}.Cached().(Format)
	before, errBefore := cached.load(folder, nil, files)
	write(files, 2, "Done")
	after, errAfter := cached.load(folder, nil, files)
	if errBefore != nil || errAfter != nil {
		t.Fatal(errBefore, errAfter)
	}
	if before[0].Doc != after[0].Doc || before[1].Doc == after[1].Doc {
		t.Error("want only the second task parsed again")
	}
}

func BenchmarkParse(b *testing.B) {
	files := project(300)
	for name, format := range map[string]plan.Format{"plain": Format{}, "cached": Format{}.Cached()} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				format.Parse(folder, nil, files)
			}
		})
	}
}
