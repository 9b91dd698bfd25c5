package markdown_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"ralph/internal/format/checklist"
	"ralph/internal/format/epic"
	"ralph/internal/format/tasks"
	"ralph/internal/plan"
)

// A shape writes plans of one format. In item, @ is the mark, № the number and ¤ the Status.
type shape struct {
	name             string
	format           plan.Format
	head, item, tail string
}

var shapes = []shape{
	{
		"checklist", checklist.Format{}, "---\nkind: feature\nstatus: approved\n---\n## Implementation\n",
		"- [@] Step № adds `[ ]` to the 説明 page,\n  and keeps the rest as it is\n  - [@] with a test\n",
		"\n## Validation\n- [ ] `make test`\n## Definition of Done\n```sh\nmake\n```\n",
	},
	{"tasks", tasks.Format{}, "# Plan\n", "### Task №: Größe\nVerify: `make t№`\n\n1. [@] write it\n2. [@] test it\n\n```\n- [ ] example\n```\n", "## Notes\nnone"},
	{"list", tasks.Format{}, "", "- [@] T00№ [P] Добавить the next part of the page\n", ""},
	{
		"epic", epic.Format{}, "---\nepic_id: E1\n---\n## Stories\n",
		"### S№ — Story\n\n**Acceptance:**\n\n```gherkin\nScenario: it works\n```\n\n- [@] **[E1-0№]** [S№] Task\n  - **Status:** ¤ | **Estimate:** 2\n  - **Depends on:** —\n\n",
		"## Definition of Done\n- [x] reviewed\n",
	},
}

func (s shape) write(done []bool) string {
	forms := map[bool]string{
		true:  strings.NewReplacer("@", "x", "¤", "Done").Replace(s.item),
		false: strings.NewReplacer("@", " ", "¤", "Not started").Replace(s.item),
	}
	var b strings.Builder
	for i, done := range done {
		b.WriteString(strings.ReplaceAll(forms[done], "№", fmt.Sprint(i+1)))
	}
	return s.head + b.String() + s.tail
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

// savings are ways in which the same plan reaches the disk.
var savings = map[string]func(string) string{
	"clean":           replacing(),
	"crlf":            replacing("\n", "\r\n"),
	"cr":              replacing("\n", "\r"),
	"mixed line ends": replacing("\n-", "\r\n-"),
	"trailing spaces": replacing("\n", "  \n"),
	"no-break spaces": replacing("- [", "-\u00a0[", "## ", "##\u00a0", ": ", ":\u00a0"),
	"bom":             func(s string) string { return "\ufeff" + s },
	"utf-16": func(s string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return encoded
	},
}

func TestAPlanReadsTheSameHoweverItWasSaved(t *testing.T) {
	for _, s := range shapes {
		source := s.write([]bool{true, false, false})
		want := s.format.Parse("plan.md", []byte(source), nil)
		if len(want.Items) != 3 || len(want.Problems) > 0 {
			t.Fatalf("%s: %d items, problems %v", s.name, len(want.Items), want.Problems)
		}
		for name, save := range savings {
			got := s.format.Parse("plan.md", []byte(save(source)), nil)
			if name == "trailing spaces" && len(got.Items) == 3 { // the agent is shown these as they are
				got.Objective = want.Objective
				for i := range got.Items {
					got.Items[i].Body = want.Items[i].Body
				}
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s:\n got %+v\nwant %+v", s.name, name, got, want)
			}
		}
	}
}

// The expected bytes come from writing the plan afresh, not from the editor.
func TestEditsChangeOnlyTheBytesMeant(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range shapes {
		for range 20 {
			done := make([]bool, 1+random.IntN(12))
			for i := range done {
				done[i] = random.IntN(2) == 0
			}
			before := s.write(done)
			var edits []plan.Edit
			for range random.IntN(8) {
				i, state := random.IntN(len(done)), []plan.State{plan.Done, plan.Open}[random.IntN(2)]
				done[i], edits = state == plan.Done, append(edits, plan.SetState{Item: i, State: state}, plan.SetNotes{Item: i, Notes: "ignored"})
			}
			for name, save := range savings {
				got, err := s.format.Apply([]byte(save(before)), edits...)
				if want := save(s.write(done)); err != nil || string(got) != want {
					t.Fatalf("%s, %s, %v: %v\n got %q\nwant %q", s.name, name, edits, err, got, want)
				}
			}
		}
	}
}

func FuzzEditsLeaveThePlanAsItWas(f *testing.F) {
	for _, s := range shapes {
		f.Add([]byte(s.write([]bool{false, true})), "```\n## Implementation\n- [ ] more")
	}
	f.Add([]byte("## Fix plan\n- [] a\n```\nnever closed"), "output")
	f.Fuzz(func(t *testing.T, data []byte, output string) {
		for _, format := range []plan.Format{checklist.Format{}, tasks.Format{}, epic.Format{}} {
			before := format.Parse("plan.md", data, nil)
			if before.Err() != nil {
				continue
			}
			status := before.Status
			status.Phase = plan.Stuck
			edits := []plan.Edit{plan.SetStatus{Status: status, Why: &plan.Impasse{Command: output, Output: output, Tried: output}}}
			for i := range before.Items {
				edits = append(edits, plan.SetState{Item: i, State: plan.Done})
			}
			once, err := format.Apply(data, edits...)
			if err != nil {
				t.Fatal(err)
			}
			after := format.Parse("plan.md", once, nil)
			if after.Err() != nil || after.Frame != before.Frame || len(after.Items) != len(before.Items) || !reflect.DeepEqual(after.Checks, before.Checks) {
				t.Fatalf("%s: the edit changed the plan (%v):\n%q\n%q", before.Format, after.Err(), data, once)
			}
			for i, item := range after.Items {
				if item.State != plan.Done || item.Digest != before.Items[i].Digest {
					t.Fatalf("%s: item %d is %+v, was %+v", before.Format, i, item, before.Items[i])
				}
			}
			if twice, _ := format.Apply(once, edits...); !bytes.Equal(once, twice) {
				t.Fatalf("%s: a second edit changed the file:\n%q\n%q", before.Format, once, twice)
			}
		}
	})
}

func BenchmarkReadAndEdit(b *testing.B) {
	for _, s := range shapes {
		for _, size := range []int{256 << 10, 1 << 20} {
			data := []byte(s.write(make([]bool, size/len(s.item))))
			b.Run(fmt.Sprintf("%s/%dKB", s.name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					p := s.format.Parse("plan.md", data, nil)
					if _, err := s.format.Apply(data, plan.SetState{Item: len(p.Items) - 1, State: plan.Done}); err != nil || p.Err() != nil {
						b.Fatal(err, p.Err())
					}
				}
			})
		}
	}
}
