package jsonplan_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"ralph/internal/format/jsonplan"
	"ralph/internal/plan"
)

var adds = jsonplan.Adds{Notes: "regression_notes", Attempts: "attempt_count"}

func TestEditsSpeakTheFilesLanguage(t *testing.T) {
	to := func(state plan.State) []plan.Edit { return []plan.Edit{plan.SetState{State: state}} }
	both := []plan.Edit{plan.SetAttempts{Attempts: 1}, plan.SetNotes{Notes: "n"}}
	for _, tt := range []struct {
		edits        []plan.Edit
		source, want string
	}{
		{to(plan.Done), `[{"id":1,"status":"todo"},{"id":2,"status":"completed"}]`, `[{"id":1,"status":"completed"},{"id":2,"status":"completed"}]`},
		{to(plan.Done), `[{"id":1,"status":"Pending","passes":"true"}]`, `[{"id":1,"status":"Done","passes":true}]`},
		{to(plan.Done), `[{"id":1,"status":"failing"}]`, `[{"id":1,"status":"passing"}]`},
		{to(plan.Done), `[{"id":1},{"id":2,"tested":true}]`, `[{"id":1,"tested":true},{"id":2,"tested":true}]`},
		{to(plan.Done), `[{"id":1},{"id":2,"status":"todo"}]`, `[{"id":1,"status":"done"},{"id":2,"status":"todo"}]`},
		{to(plan.Done), `[{"id": 1}]`, `[{"id": 1, "passes": true}]`},
		{to(plan.Done), `[{"id":1,"passes":false,"blocked":true}]`, `[{"id":1,"passes":true,"blocked":false}]`},
		{to(plan.Open), `[{"id":1,"status":"done","passes":true},{"id":2,"status":"not-started"}]`, `[{"id":1,"status":"not-started","passes":false},{"id":2,"status":"not-started"}]`},
		{to(plan.Open), `[{"id":1,"status":"in_progress"}]`, `[{"id":1,"status":"in_progress"}]`},
		{to(plan.Open), `[{"id":1,"status":"blocked","passes":"blocked"}]`, `[{"id":1,"status":"pending","passes":false}]`},
		{to(plan.Blocked), `[{"id":1,"passes":false,"status":"todo"}]`, `[{"id":1,"passes":false,"status":"todo"}]`},
		{to(plan.Blocked), `[{"id":1},{"id":2,"blocked":false}]`, `[{"id":1,"blocked":true},{"id":2,"blocked":false}]`},
		{to(plan.Blocked), `[{"id":1,"status":"todo"},{"id":2,"status":"blocked"}]`, `[{"id":1,"status":"blocked"},{"id":2,"status":"blocked"}]`},
		{append(to(plan.Done), to(plan.Open)...), `[{"id":1}]`, `[{"id":1}]`},
		{[]plan.Edit{plan.SetAttempts{}, plan.SetNotes{}, plan.SetCheck{}, plan.SetStatus{}}, `[{"id":1}]`, `[{"id":1}]`},
		{both, `[{ "id": 1, "a": 2, }]`, `[{ "id": 1, "a": 2, "regression_notes": "n", "attempt_count": 1, }]`},
		{both, "[{\r\n\t\"id\": 1 // one\r\n}]", "[{\r\n\t\"id\": 1, // one\r\n\t\"regression_notes\": \"n\",\r\n\t\"attempt_count\": 1\r\n}]"},
		{both, "[{\n \"id\": 1, // one\n}]", "[{\n \"id\": 1, // one\n \"regression_notes\": \"n\",\n \"attempt_count\": 1,\n}]"},
	} {
		got, err := jsonplan.Apply([]byte(tt.source), adds, tt.edits)
		if err != nil || string(got) != tt.want {
			t.Errorf("%+v on %q\n got %q, err = %v\nwant %q", tt.edits, tt.source, got, err, tt.want)
		}
	}
}

func TestEditOfAMissingItemIsAnError(t *testing.T) {
	for _, source := range []string{`[]`, `["a"]`, `[{}]`, `[{`} {
		if got, err := jsonplan.Apply([]byte(source), adds, []plan.Edit{plan.SetState{State: plan.Done}}); err == nil {
			t.Errorf("%s became %s, want an error", source, got)
		}
	}
}

// A style is how a generated file is laid out and saved.
type style struct {
	newline, indent, colon, comment, trailingComma, open, close string
	encoding                                                    encoding.Encoding
}

// An item is its keys in order, and their literals.
type item struct {
	keys   []string
	values map[string]string
}

func (it item) with(key, literal string) item {
	if _, has := it.values[key]; !has {
		it.keys = append(it.keys[:len(it.keys):len(it.keys)], key)
	}
	it.values = maps.Clone(it.values)
	it.values[key] = literal
	return it
}

// write is the model: the file that a careful person would have typed for these items.
func (s style) write(t *testing.T, items []item) []byte {
	var objects []string
	for _, it := range items {
		object := "{"
		for i, key := range it.keys {
			comma := ","
			if i == len(it.keys)-1 {
				comma = s.trailingComma
			}
			object += s.newline + s.indent + `"` + key + `"` + s.colon + it.values[key] + comma
			if key != "attempt_count" && key != "regression_notes" {
				object += s.comment
			}
		}
		objects = append(objects, object+s.newline+"}")
	}
	data, err := s.encoding.NewEncoder().Bytes([]byte(s.open + strings.Join(objects, ","+s.newline) + s.trailingComma + s.close))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomStyle(r *rand.Rand) style {
	s := style{
		newline: pick(r, "", "\n", "\r\n"), colon: pick(r, ":", ": ", " : "), trailingComma: pick(r, "", "", ","),
		encoding: pick(r, encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	}
	if s.newline != "" {
		s.indent, s.comment = pick(r, "", "  ", "    ", "\t"), pick(r, "", ` // "passes": false,`, " /* } */")
	}
	wrap := pick(r, [2]string{"[", "]"}, [2]string{`/* plan */ {"items": [`, `], "passes": false}`}, [2]string{`{"features": {"core": [`, "]}}"})
	s.open, s.close = wrap[0], wrap[1]+pick(r, "", s.newline, " // end")
	return s
}

func TestAnyEditChangesOnlyTheValueMeant(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for round := range 2000 {
		s := randomStyle(r)
		mark := pick(r, [3]string{"passes", "false", "true"}, [3]string{"tested", "false", "true"}, [3]string{"status", `"pending"`, `"done"`})
		items := make([]item, 1+r.IntN(4))
		for i := range items {
			it := item{values: map[string]string{}}.with(mark[0], mark[1+r.IntN(2)])
			it = it.with("title", pick(r, `"a"`, `"<é> & 🙂"`, `"\u00e9 \"passes\": false \\"`, `"http://x/*"`))
			for _, extra := range [][2]string{{"attempt_count", "1"}, {"regression_notes", `"old"`}, {"steps", `[{"text":"s","passes":false}]`}, {"cost", "1.50e0"}} {
				if r.IntN(2) == 0 {
					it = it.with(extra[0], extra[1])
				}
			}
			r.Shuffle(len(it.keys), func(a, b int) { it.keys[a], it.keys[b] = it.keys[b], it.keys[a] })
			items[i] = it
		}
		before := s.write(t, items)

		i, n := r.IntN(len(items)), 1+r.IntN(20)
		c := pick(r,
			change{plan.SetState{Item: i, State: plan.Done}, mark[0], mark[2]},
			change{plan.SetState{Item: i, State: plan.Open}, mark[0], mark[1]},
			change{plan.SetAttempts{Item: i, Attempts: n}, "attempt_count", strconv.Itoa(n)},
			change{plan.SetNotes{Item: i, Notes: "a \"b\"\n<ü>\\"}, "regression_notes", `"a \"b\"\n<ü>\\"`})
		items[i] = items[i].with(c.key, c.literal)
		want := s.write(t, items)
		for _, source := range [][]byte{before, want} { // the second time changes nothing
			if got, err := jsonplan.Apply(source, adds, []plan.Edit{c.edit}); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("round %d: %+v on %q\n got %q, err = %v\nwant %q", round, c.edit, source, got, err, want)
			}
		}
	}
}

type change struct {
	edit         plan.Edit
	key, literal string
}

func FuzzEdits(f *testing.F) {
	for _, seed := range []string{
		`[{"id":1,"passes":false,},/**/]`,
		"{\"items\":[{\n\"text\":\"a\",\"status\":\"todo\",\"blocked\":\"why\" // c\n}]}",
		`{"features":{"g":{"a":{"title":"a","steps":[{"text":"s","completed":true}]}}},"runtime_contract":{"verification_gates":["x"]}}`,
		`{"phases":[{"name":"p","tasks":[{"name":"a","done":null,"attempts":[]}]}]}`,
	} {
		f.Add([]byte(seed), true)
		f.Add([]byte(seed), false)
	}
	read := func(data []byte) *plan.Plan {
		p := &plan.Plan{}
		jsonplan.Read(p, data)
		p.Finish()
		return p
	}
	f.Fuzz(func(t *testing.T, data []byte, done bool) {
		want := read(data)
		if want.Err() != nil {
			return
		}
		state := plan.Open
		if done {
			state = plan.Done
		}
		edits := []plan.Edit{plan.SetState{State: state}, plan.SetNotes{Notes: "n"}, plan.SetAttempts{Attempts: 2}}
		once, err := jsonplan.Apply(data, adds, edits)
		if err != nil {
			t.Fatal(err)
		}
		want.Items[0].State, want.Items[0].Notes = state, "n"
		summary := func(p *plan.Plan) (s string) {
			for _, item := range p.Items {
				s += fmt.Sprintln(item.Key, item.State, item.Notes, item.Digest)
			}
			return s + p.Frame
		}
		if got := read(once); summary(got) != summary(want) {
			t.Errorf("%q reads as\n%s\nwant\n%s", once, summary(got), summary(want))
		}
		if twice, err := jsonplan.Apply(once, adds, edits); err != nil || !bytes.Equal(twice, once) {
			t.Errorf("the same edits made %q of %q, err = %v", twice, once, err)
		}
	})
}
