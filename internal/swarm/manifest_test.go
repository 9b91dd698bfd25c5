package swarm

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestParseReadsAManifestAsPeopleSaveIt(t *testing.T) {
	clean := `{"version": 1, "jobs": 2, "max_iterations": 9, "pass_env": ["A"],` + "\n" + `"sessions": [{"id": "api", "goal": "Grüße"}]}`
	want := Manifest{Jobs: 2, MaxIterations: 9, PassEnv: []string{"A"}, Sessions: []Session{{"api", "Grüße"}}}
	for _, data := range []string{
		clean, "\ufeff" + strings.ReplaceAll(clean, "\n", " // why\r\n"), strings.Replace(clean, "}]}", "},],} // end", 1),
		strings.NewReplacer("1,", "1.0,", "2,", `"2",`, `"A"`, `" A "`, `"api"`, `"api "`).Replace(clean),
	} {
		if got, err := Parse("m.json", []byte(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", data, got, err, want)
		}
	}
}

func TestParseNamesTheFault(t *testing.T) {
	goals := func(n int) string {
		var sessions []string
		for i := range n {
			sessions = append(sessions, fmt.Sprintf(`{"id": "g%d", "goal": "x"}`, i))
		}
		return `"sessions": [` + strings.Join(sessions, ",\n") + "]"
	}
	if _, err := Parse("m.json", []byte(`{"jobs": 32, `+goals(64)+"}")); err != nil {
		t.Errorf("at the limits: %v", err)
	}
	faults := map[string]string{
		`"new": 1, "version": 2`:                     `:1: version "2" is not known`,
		`"jobs": 33, ` + goals(1):                    `jobs is "33": give a number from 1 to 32`,
		`"jobs": 0, ` + goals(1):                     `jobs is "0"`,
		`"max_iterations": 1.5, ` + goals(1):         `max_iterations is "1.5"`,
		`"pass_env": ["A=b"], ` + goals(1):           "no values",
		`"job": 2, ` + goals(1):                      `unknown key "job"`,
		goals(65):                                    ":65: there are over 64 goals",
		goals(0):                                     "no sessions",
		"\n\"jobs\": 2\n" + goals(1):                 "m.json:3: ",
		`"sessions": ["do it"]`:                      "has no id",
		`"sessions": [{"id": "a", "goal": " \n"}]`:   "the goal of a is empty",
		strings.Replace(goals(2), `"g1"`, `"G0"`, 1): `:2: duplicate id "G0"`,
	}
	for _, id := range []string{"..", "a/b", "-a", "a b", "a..b", "a.lock", "a.", "$(x)", strings.Repeat("a", 65)} {
		faults[strings.Replace(goals(1), "g0", id, 1)] = fmt.Sprintf("the id %q cannot", id)
	}
	for members, want := range faults {
		if _, err := Parse("m.json", []byte("{"+members+"}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", members, err, want)
		}
	}
}
