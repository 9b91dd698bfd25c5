package jsonplan

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"ralph/internal/plan"
)

func TestACacheGivesTheSameAnswers(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	hits := 0
	for range 300 {
		var items []string
		for i := range 4 {
			items = append(items, fmt.Sprintf(`{"id": "%d", "title": "false"%s%s}`, i,
				pick(`, "passes": false`, `, "passes": false`, `, "done": true`, `, "completed": false`, `, "passes": "false"`, `, "passes": true, "passes": false`, ``),
				pick(``, ``, ``, ``, ``, ``, `, "status": "todo"`, `, "status": "deferred"`, `, "blocked": true`, `, "blocked": false`, `, "skipped": true`, `, "recurring": true`,
					`, "depends_on": ["0", "9"]`, `, "depends_on": ["1"]`, `, "subtasks": [{"title": "s", "done": false}]`, `, "tested": false`, `, "completed": "today"`, `, "priority": "odd"`)))
		}
		data := []byte(pick("", "", "", "\uFEFF") + `{"runtime_contract": {"require_commit": false}, "items": [` + strings.Join(items, ",\n") + "]}")
		cache := &Cache{}
		for range 5 {
			got, want := &plan.Plan{}, &plan.Plan{}
			if _, fits := cache.last.Load().match(data); fits {
				hits++
			}
			if cache.Read(got, data) != Read(want, data) || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s\n got %+v\nwant %+v", data, got, want)
			}
			got.Finish() // it must not reach into the cache
			edits := []plan.Edit{plan.SetState{Item: random.IntN(4), State: plan.State(pick("done", "done", "done", "open", "blocked"))}}
			if random.IntN(6) == 0 {
				edits = append(edits, plan.SetAttempts{Item: random.IntN(4), Attempts: 1})
			}
			adds := Adds{Attempts: "attempts"}
			cached, errCached := cache.Apply(data, adds, edits)
			edited, err := Apply(data, adds, edits)
			if err != nil || errCached != nil || string(cached) != string(edited) {
				t.Fatalf("%+v on %s\n got %s, %v\nwant %s, %v", edits, data, cached, errCached, edited, err)
			}
			data = edited
		}
	}
	if hits < 200 {
		t.Errorf("only %d of 1,500 readings came from the cache", hits)
	}
}
