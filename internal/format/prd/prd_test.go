package prd_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/format/prd"
	"ralph/internal/plan"
)

func parse(source string) *plan.Plan {
	return prd.Format{}.Parse("plans/prd.json", []byte(source), fstest.MapFS{})
}

func TestStory(t *testing.T) {
	p := prd.Format{}.Parse("plans/prd.json", []byte(`{
  "project": "Shop", "branchName": "ralph/cart", "description": "Sell things",
  "userStories": [
    {"id": "US-1", "title": "List", "passes": true},
    {"id": "US-2", "title": "Add to\tcart", "description": "As a buyer", "passes": false, "attempt_count": 2,
     "acceptanceCriteria": ["Count rises", {"text": "Total <= 9", "completed": true}], "dependsOn": ["US-1"],
     "allowed_paths": ["./src/", "docs\\a.md"], "verify": "make cart", "allow": ["tests"], "uiHints": {"color": "red"}, "notes": ""}
  ]}`), fstest.MapFS{"plans/ralph-prompt.md": {}})
	got := p.Items[1]
	got.Digest, got.Body = "", ""
	want := plan.Item{
		ID: "US-2", Key: "US-2", Title: "Add to cart", Criteria: []string{"Count rises", "Total <= 9"}, State: plan.Open, Attempts: 2, Line: 5,
		DependsOn: []string{"US-1"}, AllowedPaths: []string{"src/", "docs/a.md"}, Verify: "make cart", Allow: []string{"tests"},
	}
	if !reflect.DeepEqual(got, want) || len(p.Problems) > 0 {
		t.Errorf("item = %+v\nwant   %+v\nproblems: %v", got, want, p.Problems)
	}
	for _, part := range []string{"Description: As a buyer\n", "Acceptance criteria:\n- Count rises\n- Total <= 9\n", "Ui hints:\n- Color: red"} {
		if !strings.Contains(p.Items[1].Body, part) {
			t.Errorf("body lacks %q:\n%s", part, p.Items[1].Body)
		}
	}
	head := []string{p.Title, p.Branch, p.Objective, p.Policy.Subject, p.Files.Prompt, p.Files.Progress}
	if want := []string{"Shop", "ralph/cart", "Project: Shop\n\nDescription: Sell things", "feat({id}): {title}", "plans/ralph-prompt.md", "plans/progress.txt"}; !slices.Equal(head, want) {
		t.Errorf("plan = %q, want %q", head, want)
	}
	if got := parse(`[{"description": "a"}]`).Policy.Subject; got != "feat: {title}" {
		t.Errorf("subject without ids = %q", got)
	}
}

func TestDialects(t *testing.T) {
	for source, want := range map[string]string{
		`[{"description":"a","tested":true},{"text":"b","done":false},]// end`:                                  "1 a done, 2 b open",
		`{"user_stories":[{"id":7,"story":"a","status":"Completed"},{"id":"007","name":"b","status":"todo"}]}`:  "7 a done, 007 b open",
		`{"phases":[{"id":"P0","name":"x","status":"done"}],"features":[{"title":"a","passes":false}]}`:         "1 a open",
		`{"features":{"api":{"a-1":{"title":"a","status":"done"}},"ui":{"u":{"id":"u-1","title":"b"}}}}`:        "a-1 a done, u-1 b open",
		`{"phases":[{"name":"x","status":"todo","tasks":[{"title":"a"},{"title":"b","done":true}]}]}`:           "1 a open, 2 b done",
		`{"tasks":[{"title":"a","passes":false,"tasks":[{"text":"step","done":true}]}]}`:                        "1 a open",
		`{"features":["fast","small"],"checks":[{"title":"a","passes":true}]}`:                                  "1 a done",
		`[{"title":"a","passes":"cancelled"},{"title":"b","cancelled":true},{"title":"c","status":"wont-fix"}]`: "1 a skipped, 2 b skipped, 3 c skipped",
		`[{"title":"a","blocked":true},{"title":"b","status":"blocked"},{"title":"c","blocked":"false"}]`:       "1 a blocked, 2 b blocked, 3 c open",
		`[{"title":"a","status":"todo","passes":true},{"title":"b","status":"done","passes":false}]`:            "1 a done, 2 b open",
		`[{"title":"a","passes":"true"},{"title":"b","passes":1},{"title":"c","passes":true,"passes":false}]`:   "1 a open, 2 b open, 3 c open",
		`[{"title":"a","completed":true},{"title":"b","completed":true,"passes":false}]`:                        "1 a done, 2 b open",
	} {
		p := parse(source)
		var got []string
		for _, item := range p.Items {
			got = append(got, fmt.Sprint(item.ID, " ", item.Title, " ", item.State))
		}
		if strings.Join(got, ", ") != want || p.Err() != nil {
			t.Errorf("%s\n got %q, err = %v\nwant %s", source, got, p.Err(), want)
		}
	}
}

func TestOrder(t *testing.T) {
	for want, keys := range map[string][]string{
		"[3 2 1 0]":  {`"priority":"low"`, `"priority":"Medium"`, `"priority":"high"`, `"priority":"critical"`},
		"[3 2 1 0] ": {`"priority":null`, `"priority":10`, `"priority":"2"`, `"priority":1.5`},
		"[1 0]":      {`"priority":"P1"`, `"priority":"p0"`},
		"[2 1 0]":    {`"deps":"2, 3"`, `"dependencies":[3.0]`, `"depends_on":"none"`},
	} {
		p := parse(`[{"title":"t",` + strings.Join(keys, `},{"title":"t",`) + `}]`)
		if got := fmt.Sprint(p.Graph().Order()); got != strings.TrimSpace(want) || len(p.Problems) > 0 {
			t.Errorf("%v: order = %s, problems = %v; want %s", keys, got, p.Problems, want)
		}
	}
}

func TestProblemsNameLineAndCause(t *testing.T) {
	for source, want := range map[string]string{
		"":                                           "error 1 the file is empty",
		"[]":                                         "error 0 the plan has no items",
		"Nothing to do":                              "error 1 invalid JSON",
		`{"status":"done","features":null}`:          "error 1 the file holds no list of items",
		"[\n{\"title\":\"say \"hi\"\"}]":             `error 2 write a quote inside a string as \"`,
		"[\n{\"title\":\"a\nb\"}]":                   `error 2 write a line break as \n`,
		"[\n{\"title\":\"a \x96 b\"}]":               "error 2 save the file as UTF-8",
		"[\n{\"title\":\"a\",\n":                     "error 2 ends too early",
		"[\n<<<<<<< HEAD\n]":                         "error 2 merge conflict",
		"[\n{'title':1}]":                            "error 2 double quotes",
		"[\n{\"passes\":True}]":                      "error 2 lower case",
		strings.Repeat(`["]",/*]*/`, 300):            "error 1 nested more than",
		"[\n\"write it\"]":                           "error 2 an item must be an object",
		"[\n{}]":                                     "error 2 does not say what to do",
		`[{"title":"a","verify":true}]`:              `error 1 "verify" takes text`,
		`[{"title":"a","allowed_paths":["x/.."]}]`:   "error 1 not inside the project",
		`[{"title":"a","passes":"true"}]`:            "warning 1 without quotes",
		`[{"title":"a","done":true,"passes":false}]`: "warning 1 make them agree",
		`[{"id":1,"passes":false,"status":"done"}]`:  "warning 1 make them agree",
		`[{"title":"a","status":"shipped"}]`:         `warning 1 status "shipped" is not known`,
		`[{"title":"a","priority":"soon"}]`:          `warning 1 priority "soon"`,
		`[{"title":"a","allow":["/"]}]`:              "warning 1 permits nothing",
		`[{"title":"a","allow":"test"}]`:             "warning 1 permits nothing",
		"[{\"id\":1},\n{\"id\":\"1\"}]":              `warning 2 duplicate id "1"`,
		`[{"id":"--all"}]`:                           "warning 1 hard to type",
		`{"stories":[{"id":1,"done":true}],"tasks":[{"id":2,"done":false}]}`: `warning 1 not run: "2" (line 1): the items are under "stories", and not under "tasks"`,
		"[" + strings.Repeat(" ", plan.MaxBytes):                             "error 0 larger than 16 MiB",
	} {
		parts := strings.SplitN(want, " ", 3)
		got := parse(source).Problems
		if len(got) != 1 || fmt.Sprint(got[0].Severity, " ", got[0].Line) != parts[0]+" "+parts[1] || !strings.Contains(got[0].Message, parts[2]) {
			t.Errorf("%.60q: problems = %+v, want only: %s", source, got, want)
		}
	}
}

func TestDigestsCoverValuesAndNotHabits(t *testing.T) {
	const source = `{"name":"é","total":1,"runtime_contract":{"verification_gates":["make"]},` +
		`"stories":[{"id":1,"title":"a<b","priority":1.0,"steps":["x","y"],"size":"S","passes":false}]}`
	before := parse(source)
	for _, tt := range []struct {
		old, new    string
		item, frame bool
	}{
		{`,`, " ,\r\n\t", false, false},
		{`"id":1,"title":"a<b","priority":1.0`, `"priority":1,"title":"a\u003cb","id":1`, false, false},
		{`"passes":false`, `"passes":true,"status":"done","notes":"n","completionNotes":"n","inProgress":false,"attempt_count":3,"completedAt":"now"`, false, false},
		{`"x"`, `{"text":"x","completed":true}`, false, false},
		{`"total":1`, `"total":2,"metadata":{"updatedAt":"now"},"summary":{"passing":1,"failing":0,"progress":"100%"}`, false, false},
		{`a<b`, `a>b`, true, false},
		{`"x","y"`, `"y","x"`, true, false},
		{`,"y"`, ``, true, false},
		{`"S"`, `"M"`, true, false},
		{`1.0`, `2`, true, false},
		{`"passes"`, `"allow":["tests"],"passes"`, true, false},
		{`"make"`, ``, false, true},
		{`é`, `e`, false, true},
	} {
		after := parse(strings.ReplaceAll(source, tt.old, tt.new))
		if item, frame := after.Items[0].Digest != before.Items[0].Digest, after.Frame != before.Frame; item != tt.item || frame != tt.frame {
			t.Errorf("%s -> %s: item changed %v, frame changed %v; want %v, %v", tt.old, tt.new, item, frame, tt.item, tt.frame)
		}
	}
}

func BenchmarkThousandStories(b *testing.B) {
	var stories []string
	for i := range 1000 {
		stories = append(stories, fmt.Sprintf(`    {
      "id": "US-%d",
      "title": "A buyer can filter the catalogue by attribute %[1]d",
      "priority": "high",
      "acceptance_criteria": ["The list shows only matching products", "The filter survives a reload"],
      "passes": false,
      "attempt_count": 0,
      "depends_on": []
    }`, i))
	}
	data := []byte("{\n  \"user_stories\": [\n" + strings.Join(stories, ",\n") + "\n  ]\n}\n")
	b.Run("Parse", func(b *testing.B) {
		for b.Loop() {
			if err := (prd.Format{}).Parse("prd.json", data, nil).Err(); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("Apply", func(b *testing.B) {
		for b.Loop() {
			if _, err := (prd.Format{}).Apply(data, plan.SetState{Item: 500, State: plan.Done}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
