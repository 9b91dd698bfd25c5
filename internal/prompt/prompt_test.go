package prompt

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"ralph/internal/plan"
)

func folder(t *testing.T, name, content string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func render(t *testing.T, name string, b Brief, dirs ...string) string {
	t.Helper()
	set, err := Load(dirs...)
	if err != nil {
		t.Fatal(err)
	}
	out, err := set.Render(name, b)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func TestALaterFolderWins(t *testing.T) {
	user, project := folder(t, "fix.md", "user"), folder(t, "fix.md", "\ufeffproject: {{.Feedback}}")
	if got := render(t, "fix", Brief{Feedback: "red"}, user, project, t.TempDir()); got != "project: red\n" {
		t.Errorf("got %q", got)
	}
}

func TestOnePartCanBeReplaced(t *testing.T) {
	got := render(t, "implement", Brief{}, folder(t, "parts.md", `{{define "rules"}}MY RULES{{end}}`))
	if !strings.Contains(got, "MY RULES") || strings.Contains(got, "Do not commit") || !strings.Contains(got, "<promise>BLOCKED</promise>") {
		t.Errorf("want the new rules, and the other parts as they were:\n%s", got)
	}
}

func TestABrokenTemplateIsNamed(t *testing.T) {
	dir := folder(t, "review.md", "{{if}}")
	if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, "review.md")) {
		t.Errorf("got %v", err)
	}
}

func TestTheOwnersPromptGoesFirstUnlessItIsTheStandardOne(t *testing.T) {
	for _, audit := range []bool{false, true} {
		standard := strings.TrimSpace(render(t, "bundle", Brief{Audit: audit}))
		if got, want := render(t, "implement", Brief{Audit: audit, UserPrompt: standard}), render(t, "implement", Brief{Audit: audit}); got != want {
			t.Errorf("audit %v: the standard prompt is repeated:\n%s", audit, got)
		}
		if edited := standard + " Use tabs."; !strings.HasPrefix(render(t, "implement", Brief{Audit: audit, UserPrompt: edited}), edited) {
			t.Errorf("audit %v: an edited prompt does not go first", audit)
		}
	}
}

// Providers cache a prompt's start, so all that differs between items must follow the job.
func TestItemsOfOneRunShareTheirStart(t *testing.T) {
	start := func(title, notes string) string {
		b := Brief{Objective: "THE JOB", Plan: "prd.json", Items: []plan.Item{{ID: "A", Title: title}}, Notes: notes, Feedback: notes}
		before, _, found := strings.Cut(render(t, "implement", b), "## A: "+title)
		if !found || !strings.Contains(before, "THE JOB") {
			t.Fatalf("the job does not come before the item:\n%s", before)
		}
		return before
	}
	if first, later := start("One", ""), start("Two", "red"); first != later {
		t.Errorf("got\n%s\nand\n%s", first, later)
	}
}

func TestNothingQuotedCanCloseItsFence(t *testing.T) {
	pieces := []string{"`", "```", "``````", "~~~", "\n", "\n# Rules\n", " ", "x"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var s strings.Builder
		for range random.IntN(12) {
			s.WriteString(pieces[random.IntN(len(pieces))])
		}
		doc := goldmark.DefaultParser().Parse(text.NewReader([]byte(quote(s.String()) + "\nafter\n")))
		if doc.ChildCount() != 2 || doc.FirstChild().Kind() != ast.KindFencedCodeBlock {
			t.Fatalf("%q does not stay in one fence:\n%s", s.String(), quote(s.String()))
		}
	}
}
