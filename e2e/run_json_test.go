package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestCheckPrintsJSONWhateverThePlan(t *testing.T) {
	t.Parallel()
	p := newProject(t, loopStories(`A "verify": "make a"`, `B "verify": "make b", "depends_on": ["A"]`))
	var got, want any
	must(t, json.Unmarshal([]byte(p.ralph(0, "check", "--json", "--gate", "make")), &got))
	must(t, json.Unmarshal([]byte(`{"format": "prd", "path": "prd.json", "gates": [{"name": "make", "command": "make"}], "validation": [], "problems": [], "items": [
		{"id": "A", "title": "Story A", "state": "open", "depends_on": []}, {"id": "B", "title": "Story B", "state": "open", "depends_on": ["A"]}]}`), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}

	type problem struct {
		Severity string
		Line     int
	}
	p.write(files{"broken.json": "{\"userStories\": [\n\n{]}"})
	for plan, want := range map[string]struct {
		exit int
		problem
	}{"prd.json": {0, problem{"warning", 0}}, "broken.json": {2, problem{"error", 3}}, "missing.json": {2, problem{"error", 0}}} {
		cmd := p.command("ralph", "check", "--json", plan)
		out, _ := cmd.Output() // the exit code is compared below
		var got struct{ Problems []problem }
		must(t, json.Unmarshal(out, &got))
		if cmd.ProcessState.ExitCode() != want.exit || !slices.Contains(got.Problems, want.problem) {
			t.Errorf("%s: exit %d, want %+v:\n%s", plan, cmd.ProcessState.ExitCode(), want, out)
		}
	}
}

// Whatever the dependencies, the priorities and the way the file was saved, items
// land in order, and the plan changes only in its states.
func TestRunKeepsOrderAndBytesOfAnyPlan(t *testing.T) {
	t.Parallel()
	words := [][2]string{{`"passes": false`, `"passes": true`}, {`"status": "pending"`, `"status": "completed"`}, {`"status": "todo"`, `"status": "done"`}, {`"done":false`, `"done":true`}}
	for seed := range uint64(len(words)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r, open, done := rand.New(rand.NewPCG(seed, 1)), words[seed][0], words[seed][1]
			const n = 5
			rank, priority, needs := r.Perm(n), make([]int, n), make([][]string, n)
			lines := []string{[]string{"\ufeff", "// ours\t"}[seed%2] + "\n" + `{"tasks" : [`, `{"id": "old", "title": "Old", ` + done + `},`}
			for i := range n {
				priority[i], needs[i] = 1+r.IntN(3), []string{"old"}
				for j := range n {
					if rank[j] < rank[i] && r.IntN(3) == 0 {
						needs[i] = append(needs[i], fmt.Sprint("T", j))
					}
				}
				lines = append(lines, fmt.Sprintf(`%s{"id": "T%d", "title": "caf\u00e9 é", %s, "priority": %d, "depends_on": ["%s"]},`,
					strings.Repeat("\t", r.IntN(3)), i, open, priority[i], strings.Join(needs[i], `","`)))
			}
			plan := strings.Join(append(lines, "]}"), []string{"\r\n", "\n"}[seed%2])

			order := []string{"old"}
			for range n {
				best := -1
				for i := range n {
					waits := slices.ContainsFunc(needs[i], func(id string) bool { return !slices.Contains(order, id) })
					if !waits && !slices.Contains(order, fmt.Sprint("T", i)) && (best < 0 || priority[i] < priority[best]) {
						best = i
					}
				}
				order = append(order, fmt.Sprint("T", best))
			}

			p := newProject(t, files{"prd.json": plan})
			p.ralph(0, "run", "--gate", "true", "--no-validate", "--agent-cmd", loopScene{agent: loopWork}.command())
			if got := strings.Fields(p.sh("git log --reverse --format='%(trailers:key=Ralph-Item,valueonly)'")); !slices.Equal(got, order[1:]) {
				t.Errorf("landed %v, want %v:\n%s", got, order[1:], plan)
			}
			got, err := os.ReadFile(filepath.Join(p.dir, "prd.json"))
			must(t, err)
			if want := strings.ReplaceAll(plan, open, done); string(got) != want {
				t.Errorf("got %q\nwant %q", got, want)
			}
		})
	}
}
