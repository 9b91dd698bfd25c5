package notes

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"ralph/internal/journal"
	"ralph/internal/plan"
	"ralph/internal/workflow"
)

func TestTaggedLinesAreTakenOutOfTheProse(t *testing.T) {
	for message, want := range map[string]Words{
		"Done.\n[assumed] UTC\n[found] Fix the login":      {"Done.", []string{"UTC"}, []plan.AddItem{{Title: "Fix the login"}}},
		"1. **[Assumed]:** UTC,\r\n   everywhere\r\nDone.": {"Done.", []string{"UTC, everywhere"}, nil},
		"[assumed] none\n[found] Nothing.":                 {},
		"```\n[found] an example\n```":                     {Prose: "```\n[found] an example\n```"},
		"[found](docs/found.md) is a link":                 {Prose: "[found](docs/found.md) is a link"},
		"I [found] nothing":                                {Prose: "I [found] nothing"},
	} {
		if got := Read(message); got.Prose != want.Prose || strings.Join(got.Assumed, "|") != strings.Join(want.Assumed, "|") || !reflect.DeepEqual(got.Found, want.Found) {
			t.Errorf("%q gave %+v, want %+v", message, got, want)
		}
	}
}

func TestNoLineOfAMessageIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	starts := []string{"", "  ", "- ", "[assumed] ", "* [found] ", "```", "\n", "[minor] "}
	for range 500 {
		var message strings.Builder
		words := strings.Fields("alpha beta gamma delta epsilon zeta")
		for _, word := range words {
			message.WriteString(starts[random.IntN(len(starts))] + word + "\n")
		}
		w := Read(message.String())
		all := w.Prose + strings.Join(w.Assumed, " ")
		for _, found := range w.Found {
			all += found.Title
		}
		for _, word := range words {
			if strings.Count(all, word) != 1 {
				t.Fatalf("%q gave %+v", message.String(), w)
			}
		}
	}
}

func TestATaskKeepsTheWordsOfTheWorkThatItHolds(t *testing.T) {
	task := journal.Task{From: "a", Start: "a"}
	Read("Add export.\n[assumed] commas").Keep(&task)
	task.Pending = workflow.Refuse
	Read("Mended the test.").Keep(&task)
	if got := Of(task); len(got) != 2 || got[0].Text != "Add export.\n\nMended the test." || Subject(task) != "Add export" {
		t.Errorf("after a correction: %+v", got)
	}
	task.Pending, task.Start = "", "b"
	if Read("Carried on.").Keep(&task); Summary(task) != "Carried on." || len(task.Assumed) != 1 {
		t.Errorf("after an attempt that took the work over: %+v", task)
	}
	task.Start = task.From
	if Read("Began again.").Keep(&task); len(task.Assumed) != 0 {
		t.Errorf("after a clean attempt: %+v", task)
	}
}
