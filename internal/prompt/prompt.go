// Package prompt renders what the engine says to a model, from embedded
// templates that a user can replace.
package prompt

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"ralph/internal/plan"
	"ralph/internal/text"
)

// Dir is where a project keeps its own templates, from the workdir.
const Dir = ".ralph/prompts"

//go:embed templates/*.md
var templates embed.FS

// A Brief is what the templates are filled with. What stays the same over a run
// comes first in each of them, so that providers can cache it.
type Brief struct {
	UserPrompt string   // the text of the plan's own prompt file, or of --prompt
	Objective  string   // what the whole plan is for
	Plan       string   // the plan's path; this and the other paths are from the workdir
	Progress   string   // the progress file's path, if the format has one
	Context    []string // the paths of background documents
	Gates      []plan.Gate
	Protected  []string // paths that the agent may not create or change

	Choose  bool   // the agent picks its item
	All     bool   // the agent takes every item, and ticks each
	Hosted  bool   // the agent works in the owner's conversation
	Audit   bool   // the progress entry is the work, and nothing is committed
	Promise string // the word that ends a loop with no plan
	Until   string // the command that ends such a loop instead, by exiting 0

	Step     string // the workflow's step, such as "ux_review"
	Items    []plan.Item
	Avoid    []string // titles of items that cannot be chosen
	Feedback string   // why the work came back
	Carried  bool     // earlier work is in the files
	Again    bool     // this is a correction
	Notes    string   // the tail of the progress file
	Recent   string   // with no progress file, the closing words of the latest landings
	Steering []string // the owner's notes from `ralph steer`
	Answers  []Answer
	Revising bool // the item was done, and the owner wants it changed

	Diff     string
	Findings []string // that earlier reviews left open
	Known    []string // what experiments found, and what the writers assumed
	Output   string   // of a command to be judged, or of Until
	Whole    bool     // the checker also looks at the job as a whole
	MayTest  bool     // the checker may write tests
}

// An Answer is what the owner has said to one item.
type Answer struct{ Item, Question, Text string }

// A Set is the templates in force.
type Set struct{ templates *template.Template }

// Load returns the built-in templates, replaced by any of the same name in
// dirs. A later folder wins.
func Load(dirs ...string) (*Set, error) {
	set := template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join, "contains": strings.Contains, "quote": quote}).
		ParseFS(templates, "templates/*.md"))
	builtIn, _ := fs.ReadDir(templates, "templates") // embedded, so it is there
	for _, dir := range dirs {
		for _, entry := range builtIn {
			file := filepath.Join(dir, entry.Name())
			data, err := os.ReadFile(file)
			if os.IsNotExist(err) {
				continue
			}
			if err == nil {
				err = replace(set, entry.Name(), data)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w; mend or remove that template", file, err)
			}
		}
	}
	return &Set{set}, nil
}

func replace(set *template.Template, name string, data []byte) error {
	file, err := text.Decode(data)
	if err == nil {
		_, err = set.New(name).Parse(string(file.Text))
	}
	return err
}

// Render fills the template of that name, such as "implement", with data.
func (s *Set) Render(name string, data any) (string, error) {
	if b, ok := data.(Brief); ok && b.UserPrompt != "" && b.UserPrompt == s.standard(b.Audit) {
		b.UserPrompt = "" // it is written for other loops, and would only repeat the template
		data = b
	}
	var out strings.Builder
	if err := s.templates.ExecuteTemplate(&out, name+".md", data); err != nil {
		return "", fmt.Errorf("write the %s prompt: %w", name, err)
	}
	return strings.TrimSpace(out.String()) + "\n", nil
}

// standard returns the prompt that a bundle gets when its planner writes none.
func (s *Set) standard(audit bool) string {
	text, _ := s.Render("bundle", Brief{Audit: audit}) // a broken one matches no prompt
	return strings.TrimSpace(text)
}

// quote fences s so that nothing in it can close the fence.
func quote(s string) string {
	fence := "```"
	for strings.Contains(s, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimRight(s, "\n") + "\n" + fence
}
