package jsonedit_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"ralph/internal/format/jsonedit"
	"ralph/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Init(300)
	m.Run()
}

type task struct {
	Title string `json:"title" yaml:"title"`
	Note  string `json:"note" yaml:"note"`
}

// A style is one way to write a list of tasks. Each task is entry with its title put in.
type style struct {
	open, entry, between, close string
	parse                       func([]byte) (*jsonedit.Doc, error)
	read                        func([]byte) ([]task, error) // by another parser
}

var styles = map[string]style{
	"compact JSON":  {`{"tasks":[`, `{"title":"%s"}`, ",", "]}", jsonedit.Parse, readJSON},
	"indented JSON": {"{\n\t\"tasks\": [\n", "\t\t{\n\t\t\t\"title\": \"%s\"\n\t\t}", ",\n", "\n\t]\n}\n", jsonedit.Parse, readJSON},
	"JSON with comments and trailing commas": {"{\"tasks\": [ // ]\n", "  {\n    \"title\": \"%s\", // },\n  }, /* , */\n", "", "],} // end",
		jsonedit.Parse, readJSON},
	"JSON Lines": {"", `{"title": "%s"}`, "\n", "", jsonedit.ParseLines, readLines},
	"block YAML": {"tasks:\n", "  - title: %s # - a\n    body: |\n      - no task\n\n      # nor this\n", "\n", "# end\nother: 1\n", jsonedit.ParseYAML, readYAML},
	"flush YAML": {"tasks:\n", "- title: '%s'\n  tags:\n  - a", "\n", "", jsonedit.ParseYAML, readYAML},
	"flow YAML":  {"tasks: [", `{title: "%s", body: "]}"}`, ", ", "]\n", jsonedit.ParseYAML, readYAML},
}

func readJSON(data []byte) ([]task, error) {
	var file struct{ Tasks []task }
	data, err := hujson.Standardize(append(bytes.Clone(data), '\n'))
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	return file.Tasks, err
}

func readLines(data []byte) ([]task, error) {
	return readJSON(fmt.Appendf(nil, `{"tasks": [%s]}`, bytes.Join(slices.Collect(bytes.Lines(data)), []byte(","))))
}

func readYAML(data []byte) ([]task, error) {
	var file struct{ Tasks []task }
	err := yaml.Unmarshal(data, &file)
	return file.Tasks, err
}

// words are any text, and often what JSON or YAML would take for something else.
var words = rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"plain words", "no", "Null", "12", "a: b", "a #b", "it's", "- a", "[a", "two\nlines", "a\u0085b", "a\u2028 b", "\x7f", "\ufeff",
}))

// isSubsequence reports whether after is before with bytes put in.
func isSubsequence(before, after string) bool {
	for i := range len(after) {
		before = strings.TrimPrefix(before, after[i:i+1])
	}
	return before == ""
}

func TestAnEditSaysWhatItWasGivenAndRemovesNothing(t *testing.T) {
	for name, s := range styles {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			var want []task
			var entries []string
			for i := range rapid.IntRange(1, 3).Draw(t, "tasks") {
				want = append(want, task{Title: fmt.Sprint("task ", i)})
				entries = append(entries, fmt.Sprintf(s.entry, want[i].Title))
			}
			newline := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")
			before := strings.ReplaceAll(s.open+strings.Join(entries, s.between)+s.close, "\n", newline)
			doc, err := s.parse([]byte(before))
			if err != nil {
				t.Fatal(err)
			}
			list := doc.Root()
			if list.Kind() == jsonedit.Object {
				list = list.Get("tasks")
			}

			i, said := rapid.IntRange(0, len(want)-1).Draw(t, "which"), words.Draw(t, "words")
			node, kept := slices.Collect(list.Elements())[i], before
			switch rapid.SampledFrom([]string{"replace", "add", "append"}).Draw(t, "edit") {
			case "replace":
				node.Set("title", jsonedit.Quote(said))
				kept = strings.NewReplacer("'"+want[i].Title+"'", "", want[i].Title, "").Replace(before)
				want[i].Title = said
			case "add":
				node.Set("note", jsonedit.Quote(said))
				want[i].Note = said
			case "append":
				list.Append("", []jsonedit.Member{{Key: "title", Literal: jsonedit.Quote(said)}, {Key: "note", Literal: `"new"`}})
				want = append(want, task{said, "new"})
			}

			after, err := doc.Bytes()
			if err != nil {
				t.Fatal(err)
			}
			if got, err := s.read(after); err != nil || !slices.Equal(got, want) {
				t.Fatalf("read %q, %v; want %q from\n%s", got, err, want, after)
			}
			if !isSubsequence(kept, string(after)) {
				t.Fatalf("bytes were lost from\n%s\nin\n%s", before, after)
			}
			if strings.Contains(before, "\r\n") && bytes.Count(after, []byte("\n")) != bytes.Count(after, []byte("\r\n")) {
				t.Fatalf("the line ends are mixed in %q", after)
			}
		}))
	}
}
