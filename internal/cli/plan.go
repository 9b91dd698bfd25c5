package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/plan"
	"ralph/internal/planner"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// sourceLimit is what the --from files may hold together: about half of a model's context.
const sourceLimit = 400 << 10

var (
	// agentKeys are the settings that a run needs again, if they were given as flags.
	agentKeys = []string{"agent", "agent_cmd", "model", "effort", "setup", "pass_env", "allow_path", "no_sandbox"}
	planKeys  = slices.Concat(agentKeys, []string{
		"gate", "no_gates", "max_attempts", "max_cost", "max_time", "timeout", "idle_timeout", "gate_timeout", "wait_timeout",
	})
)

func planCommand() *cobra.Command {
	var (
		o    planner.Options
		dir  string
		from []string
	)
	cmd := &cobra.Command{
		Use:   "plan GOAL",
		Short: "Have an agent write a plan for a goal, and commit it",
		Long: `Have an agent write a plan in .ralph/, check it, and commit it on a ralph/ branch.

It never starts on the goal: the last line that it prints is the command that does.
On a terminal the agent may ask questions, and you approve, revise or edit its draft.`,
		Example: `  ralph plan "add CSV export" --from docs/prd.md
  ralph plan -C ../new-app "a to-do list for the terminal, in Go"`,
	}
	cmd.Flags().StringArrayVar(&from, "from", nil, "a `DOC` to plan from, such as a PRD (repeatable)")
	cmd.Flags().BoolVar(&o.ProtectSources, "protect-sources", false, "list those documents in the plan, for agents to read and never change")
	cmd.Flags().StringVarP(&dir, "directory", "C", ".", "plan for the workspace in `DIR`")
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace an unfinished plan")
	flags := config.AddFlags(cmd.Flags(), planKeys...)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := refuseInLane(); err != nil {
			return err
		}
		if o.Out = cmd.ErrOrStderr(); interactive() {
			o.Ask = askToPlan
		}
		if o.Workdir, err = folder(dir); err != nil {
			return usage.Errorf("-C: %w", err)
		}
		if o.Sources, err = readSources(o.Workdir, from); err != nil {
			return usage.Errorf("--from: %w", err)
		} else if o.ProtectSources && len(from) == 0 {
			return usage.Errorf("--protect-sources has nothing to protect: name the documents with --from")
		}
		if o.Settings, err = planSettings(o.Workdir, flags); err != nil {
			return usage.Wrap(err)
		}
		var r planner.Result
		if o.Goal, err = goalOf(cmd.Context(), args); err == nil {
			r, err = planner.Plan(cmd.Context(), o)
		}
		if _, stopped := errors.AsType[*planner.StopError](err); stopped {
			fmt.Fprintf(o.Out, "%s: %s\n", cmd.Root().Name(), text.Plain(err.Error()))
			return exit(exitStopped)
		} else if err == nil {
			printPlanned(cmd.OutOrStdout(), o.Workdir, r, flags)
		}
		return err
	}
	return cmd
}

func askToPlan(ctx context.Context, question string) (string, error) {
	answer, err := ask(ctx, question)
	if errors.Is(err, io.EOF) {
		err = &planner.StopError{Why: "the question got no answer"}
	}
	return answer, err
}

func goalOf(ctx context.Context, args []string) (goal string, err error) {
	if goal = strings.TrimSpace(strings.Join(args, " ")); goal == "" && interactive() {
		goal, err = askToPlan(ctx, "What should I plan for the Ralph loop?")
	}
	if goal == "" && err == nil {
		err = usage.Errorf("there is no goal: say what to plan, as in `ralph plan \"add CSV export\"`")
	}
	return goal, err
}

// folder returns a folder's real, absolute path.
func folder(dir string) (string, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder: make it, or name another", dir)
	}
	return realPath(dir)
}

func realPath(name string) (string, error) {
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(name)
}

// readSources reads documents that are named from the workdir or, failing that, from the current folder.
func readSources(workdir string, names []string) (sources []planner.Source, err error) {
	size := 0
	for _, name := range names {
		file := name
		if _, err := os.Stat(filepath.Join(workdir, name)); err == nil && !filepath.IsAbs(name) {
			file = filepath.Join(workdir, name)
		}
		content, err := readText(file)
		if err != nil {
			return nil, err
		}
		if size += len(content); size > sourceLimit {
			return nil, fmt.Errorf("with %s the documents are over %d KiB, too much for one context: give the parts that matter", name, sourceLimit>>10)
		} else if strings.TrimSpace(content) == "" {
			return nil, fmt.Errorf("%s is empty: save it, or name another", name)
		}
		if file, err := realPath(file); err == nil { // a pipe has none
			name, _ = filepath.Rel(workdir, file) // both are absolute
		}
		sources = append(sources, planner.Source{Path: filepath.ToSlash(name), Text: content})
	}
	return sources, nil
}

// planSettings returns the settings for planning in workdir, with the agents chosen.
func planSettings(workdir string, flags *config.Flags) (s config.Settings, err error) {
	c, err := config.Load(workdir, flags)
	if err != nil {
		return s, err
	}
	if s, err = c.Settings(plan.Policy{}); err != nil {
		return s, err
	}
	gates, _ := s.DeclaredGates(&plan.Plan{})
	for _, g := range gates {
		if why := plan.Unsound(g.Command); why != "" {
			return s, fmt.Errorf("the gate `%s` %s", g.Command, why)
		}
	}
	err = c.ChooseAgents(&s)
	return s, err
}

func printPlanned(out io.Writer, workdir string, r planner.Result, flags *config.Flags) {
	if r.Commit == "" {
		fmt.Fprintf(out, "Wrote the plan on %s. Git ignores it, so it is not committed.\n", r.Branch)
	} else {
		fmt.Fprintf(out, "Committed the plan on %s as %s.\n", r.Branch, r.Commit.Short())
	}
	if cwd, _ := workingDir(); cwd != workdir { // with no current folder, say where
		fmt.Fprintf(out, "Run this from %s:\n", text.Plain(workdir))
	}
	argv := []string{"ralph", "run", planner.ItemsFile, "--max-iterations", strconv.Itoa(r.Iterations), "-j", strconv.Itoa(r.Jobs)}
	if r.Ungated {
		argv = append(argv, "--no-gates")
	}
	fmt.Fprintln(out, commandLine(append(argv, flags.Args(agentKeys...)...)))
}
