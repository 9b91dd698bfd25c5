package gsd_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/format/gsd"
	"ralph/internal/format/markdown"
	"ralph/internal/plan"
)

const planFile, summaryFile = "01-PLAN.md", "01-SUMMARY.md"

func task(kind, name string) string {
	return "<task type=\"" + kind + "\">\n<name>" + name + "</name>\n</task>\n"
}

func states(files fstest.MapFS) string {
	var words []string
	for _, item := range (gsd.Format{}).Parse(planFile, files[planFile].Data, files).Items {
		words = append(words, string(item.State))
	}
	return strings.Join(words, " ")
}

// GSD takes a plan with a summary for finished, so the summary must never hide work.
func TestSummary(t *testing.T) {
	two := task("auto", "Store") + task("auto", "Page")
	done := func(i int) plan.Edit { return plan.SetState{Item: i, State: plan.Done} }
	for name, c := range map[string]struct {
		tasks         string
		before, after bool // whether there is a summary
		edits         []plan.Edit
		want          string
	}{
		"not before the last task": {two, false, false, []plan.Edit{done(0)}, "done open"},
		"with the last task":       {two, false, true, []plan.Edit{done(0), done(1)}, "done done"},
		"not over a checkpoint":    {task("auto", "Store") + task("checkpoint:human-verify", "Look"), false, false, []plan.Edit{done(0)}, "done manual"},
		"a reopened task is open":  {two, true, true, []plan.Edit{plan.SetState{Item: 1, State: plan.Open}}, "done open"},
		"an added task is open":    {two, true, true, []plan.Edit{plan.AddItem{Title: "Mail </task>"}}, "done done open"},
	} {
		files := fstest.MapFS{planFile: {Data: []byte("<tasks>\n" + c.tasks + "</tasks>\n")}}
		if c.before {
			files[summaryFile] = &fstest.MapFile{}
		}
		changed, err := gsd.Format{}.ApplyAll(planFile, files, c.edits...)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if _, written := changed[summaryFile]; written != (c.after && !c.before) {
			t.Errorf("%s: a summary is written: %v", name, written)
		}
		for file, data := range changed {
			files[file] = &fstest.MapFile{Data: data}
		}
		if got := states(files); got != c.want {
			t.Errorf("%s: the tasks are %s, want %s", name, got, c.want)
		}
	}
}

func TestRecognize(t *testing.T) {
	for source, want := range map[string]bool{
		task("auto", "Store"):                                        true,
		"---\nphase: 1\n---\n<tasks></tasks>\n":                      true,
		"---\nphase: 1\n---\n```xml\n" + task("auto", "A") + "```\n": true,
		"Write it so:\n\n```xml\n" + task("auto", "A") + "```\n":     false,
		"- [ ] Parse the <task> element\n":                           false,
	} {
		if got := gsd.Recognize(markdown.NewFile([]byte(source))); got != want {
			t.Errorf("Recognize(%q) = %v", source, got)
		}
	}
}
