package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"ralph/internal/proc"
	"ralph/internal/text"
	"ralph/internal/ui"
	"ralph/internal/workflow"
)

// answer has the owner answer the planner's questions.
func (s *session) answer(ctx context.Context, questions string) error {
	if s.Ask == nil {
		return stopf("the planner needs to know more. Put the answers in the goal or a --from file, or plan on a terminal.\n\n%s", questions)
	}
	s.sayf("\n%s\n", questions)
	answer, err := s.Ask(ctx, "Your answer (Enter leaves it to the planner):")
	if err == nil {
		s.tell(exchange{questions, cmp.Or(answer, "Decide for yourself, and record the assumption.")})
	}
	return err
}

// tell makes the owner's words the next turn's feedback, and resets the attempt's count of corrections.
func (s *session) tell(e exchange) {
	s.talk.history, s.talk.feedback = append(s.talk.history, e), "The owner says: "+e.Answer
	s.position = workflow.Position{Step: workflow.Implement, Attempts: s.position.Attempts, Pending: workflow.Refuse}
}

func (s *session) show(d *draft) {
	s.sayf("")
	ui.Check(s.Out, d.plan, d.plan.Gates, "")
	for _, it := range d.plan.Items {
		s.sayf("\n%s", text.OneLine(it.ID, 80))
		for _, row := range [][2]string{
			{"steps", strings.Join(it.Criteria, "; ")}, {"verify", cmp.Or(it.Verify, "none")}, {"paths", strings.Join(it.AllowedPaths, ", ")}, {"allow", strings.Join(it.Allow, ", ")},
		} {
			if row[1] != "" {
				s.sayf("  %-6s  %s", row[0], text.OneLine(row[1], len(row[1])))
			}
		}
	}
	if d.plan.Policy.Audit {
		s.sayf("\nThis is an audit: its findings go to %s, and the run commits nothing.", progressFile)
	}
	if len(d.assumed) > 0 {
		s.sayf("\nAssumed")
	}
	for _, assumed := range d.assumed {
		s.sayf("  %s", assumed)
	}
	s.sayf("")
}

// review returns the draft that the owner approves, or nil when they send it back to the planner.
func (s *session) review(ctx context.Context, d *draft) (*draft, error) {
	for {
		question := "[a]pprove, [r]evise, [e]dit or [q]uit?"
		if d == nil { // the owner's edit did not pass
			question = "[r]evise, [e]dit or [q]uit?"
		}
		choice, err := s.Ask(ctx, question)
		if err != nil {
			return nil, err
		}
		switch strings.ToLower(choice) {
		case "a", "approve", "y", "yes":
			if d != nil {
				return d, nil
			}
		case "r", "revise":
			change, err := s.Ask(ctx, "What should change?")
			if err != nil || change != "" {
				s.tell(exchange{Answer: change})
				return nil, err
			}
		case "e", "edit":
			if d, err = s.edit(ctx, d); err != nil {
				return nil, err
			}
		case "q", "quit", "n", "no":
			return nil, stopf("you turned the draft down")
		}
	}
}

// edit opens the draft in the owner's editor, and judges the result as it would the planner's.
func (s *session) edit(ctx context.Context, d *draft) (*draft, error) {
	dir, err := os.MkdirTemp("", "ralph-plan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	tree := s.tree
	if d != nil {
		tree = d.tree
	}
	copyOf := func(name string) string { return filepath.Join(dir, path.Base(name)) }
	editor := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	argv := append(proc.Shell(editor+` "$@"`), editor)
	for _, name := range draftFiles {
		data, err := s.read(ctx, tree, name)
		if err = errors.Join(err, os.WriteFile(copyOf(name), data, 0o600)); err != nil {
			return nil, err
		}
		argv = append(argv, copyOf(name))
	}
	if err := proc.Interactive(ctx, proc.Command{Argv: argv}); err != nil {
		s.sayf("The editor failed (%v), so the draft is as it was.", err)
		return d, context.Cause(ctx)
	}
	files := map[string][]byte{}
	for _, name := range draftFiles {
		if files[name], err = os.ReadFile(copyOf(name)); err != nil && !os.IsNotExist(err) {
			return nil, fmt.Errorf("read the edited draft: %w", err)
		}
	}
	if s.tree, err = s.Write(ctx, s.start, files); err != nil {
		return nil, err
	}
	s.reminded = true // the headings are the owner's to leave out
	d, v, err := s.judge(ctx)
	if d != nil {
		s.show(d)
	} else if err == nil {
		s.sayf("%s", v.Why)
	}
	return d, err
}
