package planner

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Whatever the layout of a draft, filling it in gives strict JSON with the
// contract and every member, keeps what was written, and is done in one go.
func TestFillInKeepsWhatWasWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	object := func(members ...string) string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		gap := pick("", " ", "\n  ", "\r\n\t", " // why\n")
		return "{" + gap + strings.Join(members, ","+gap) + pick("", ",") + gap + "}"
	}
	for range 500 {
		var items []string
		for i := range 1 + random.IntN(3) {
			items = append(items, object(fmt.Sprintf(`"id": "i%d"`, i), `"description": "a && <b> é"`, pick(`"category": "ui"`, `"passes": false`, `"x": {}`)))
		}
		old := pick(`"version": 1`, `"runtime_contract": {}`, `"runtime_contract": null`, `"runtime_contract": {"git_root": ".", "branch": "main",}`)
		draft := pick("", "\ufeff") + object(old, `"items": [`+strings.Join(items, ",")+"]") + pick("", "\n", " // end")

		c := contract{Branch: "ralph/x"}
		filled, err := fillIn([]byte(draft), c)
		var got struct {
			Version  int
			Contract map[string]any `json:"runtime_contract"`
			Items    []map[string]any
		}
		if err != nil || json.Unmarshal(filled, &got) != nil || got.Version != 1 || got.Contract["branch"] != c.Branch || got.Contract["git_root"] != nil {
			t.Fatalf("%s\nbecame\n%s\n%v", draft, filled, err)
		}
		for i, item := range got.Items {
			if item["passes"] != false || item["blocked"] != false || item["regression_notes"] != "" || (item["category"] == "ui") != strings.Contains(items[i], `"ui"`) {
				t.Fatalf("%s\nbecame\n%s", draft, filled)
			}
		}
		if n := bytes.Count(filled, []byte(`"description": "a && <b> é"`)); n != len(items) {
			t.Fatalf("%s\nlost its own bytes in\n%s", draft, filled)
		}
		if again, err := fillIn(filled, c); err != nil || !bytes.Equal(bytes.TrimSpace(again), bytes.TrimSpace(filled)) {
			t.Fatalf("%s\nchanged again, to\n%s\n%v", filled, again, err)
		}
	}
}
