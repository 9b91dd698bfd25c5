package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/journal"
	"ralph/internal/lane"
	"ralph/internal/plan"
	"ralph/internal/resume"
	"ralph/internal/text"
	"ralph/internal/usage"
)

// workingDir returns the current folder by its real path, as git reports paths.
func workingDir() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find the current folder: %w", err)
	}
	return filepath.EvalSymlinks(dir)
}

// findPlan reads the plan that arg names, asking on a terminal when several could be meant.
func findPlan(ctx context.Context, arg string) (format.Source, error) {
	cwd, err := workingDir()
	if err != nil {
		return format.Source{}, err
	}
	src, err := format.Find(cwd, arg)
	if several, ok := errors.AsType[*format.AmbiguousError](err); ok && interactive() {
		chosen, askErr := choose(ctx, "Which plan?", several.Paths)
		if askErr == nil {
			src, err = format.Find(cwd, several.Paths[chosen])
		}
	}
	return src, usage.Wrap(err)
}

// A subject holds the flags that describe a loop with no plan. Without --prompt, the command runs a plan.
type subject struct{ prompt, promise, until string }

func (s *subject) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.prompt, "prompt", "", "loop on this `TEXT`, or @file, with no plan")
	cmd.Flags().StringVar(&s.promise, "promise", "", "the `TEXT` in promise tags that ends a --prompt loop (default COMPLETE)")
	cmd.Flags().StringVar(&s.until, "until", "", "end a --prompt loop when this `CMD` exits 0, whatever the agent promises")
}

// load returns the plan that arg names, or the loop that the flags describe. A plan with errors is a usage error.
func (s *subject) load(cmd *cobra.Command, arg string) (format.Source, error) {
	cwd, err := workingDir()
	switch looping := cmd.Flags().Changed("prompt"); {
	case err != nil:
		return format.Source{}, err
	case looping && arg != "":
		return format.Source{}, usage.Errorf("both the plan %s and --prompt are given: keep one", arg)
	case looping && cmd.Flags().Changed("until") && (strings.TrimSpace(s.until) == "" || s.promise != ""):
		return format.Source{}, usage.Errorf("--until takes a command, which alone ends the loop: give one, and no --promise")
	case looping:
		return s.loop(cwd)
	case s.promise != "":
		return format.Source{}, usage.Errorf("--promise ends a loop with no plan: give --prompt too, or drop it")
	case cmd.Flags().Changed("until"):
		return format.Source{}, usage.Errorf("--until ends a loop with no plan: give --prompt too, or use --gate")
	}
	if err := checkout.WaitForOrphans(cwd); err != nil {
		return format.Source{}, err
	}
	src, err := findPlan(cmd.Context(), cmp.Or(arg, unclosedPlan(cwd)))
	if errors.Is(err, format.ErrNoPlan) || errors.Is(err, os.ErrNotExist) {
		// The plan may be on a run's branch only, as that is where it was committed.
		moved, moveErr := resume.ReturnToRun(cmd.Context(), cwd, func(run journal.Run) bool {
			return arg == "" || strings.Contains(run.Path, path.Clean(strings.TrimPrefix(arg, "@"))) || path.Dir("@"+run.Path) == path.Dir(arg)
		})
		if err = cmp.Or(moveErr, err); moved && moveErr == nil {
			src, err = findPlan(cmd.Context(), arg)
		}
	}
	if err != nil {
		return src, err
	}
	return src, usage.Wrap(src.Plan.Err())
}

// unclosedPlan returns the plan of the latest run from dir, if only its closing is left, or "".
// A search would pass it over, as it has no open item.
func unclosedPlan(dir string) string {
	home, root := journal.Locate(dir)
	s, err := home.Latest()
	if err != nil || s.End.Status == journal.Complete || s.Path == "" || filepath.Join(root, s.Workdir) != dir ||
		slices.ContainsFunc(s.Items, func(it *journal.Item) bool { return !it.State.Settled() }) {
		return ""
	}
	if src, err := format.Find(dir, s.Path); err != nil || len(src.Plan.Graph().Order()) > 0 {
		return ""
	}
	return s.Path
}

func (s *subject) loop(cwd string) (format.Source, error) {
	prompt := s.prompt
	if name, ok := strings.CutPrefix(prompt, "@"); ok {
		var err error
		if prompt, err = readText(name); err != nil {
			return format.Source{}, usage.Errorf("--prompt: %w", err)
		}
	}
	promise := strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(s.promise), "<promise>"), "</promise>")
	switch {
	case strings.TrimSpace(prompt) == "":
		return format.Source{}, usage.Errorf("--prompt is empty: say what the agent is to do")
	case strings.Contains(promise, "\n"):
		return format.Source{}, usage.Errorf("--promise must fit on one line")
	}
	return format.Loop(cwd, strings.TrimSpace(prompt), promise, s.until), nil
}

// readText reads a file that a user named, within the limit of a plan.
func readText(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && info.Size() > plan.MaxBytes {
		return "", fmt.Errorf("%s is over 16 MiB: give a shorter file", name)
	}
	file, err := text.ReadFile(name)
	return string(file.Text), err
}

// gatesOf returns the gates that a run of the plan would have, by the files and programs as they are now.
func gatesOf(src format.Source, s config.Settings) (found gate.Detection, declared bool, err error) {
	if found.Gates, declared = s.DeclaredGates(src.Plan); declared {
		return found, true, nil
	}
	fsys, dir := gate.OnDisk(src.Workdir)
	found, err = gate.DetectWith(fsys, dir, s.Installed(src.Workdir))
	return found, false, err
}

// setupOf says how a lane gets its dependencies, or returns "".
func setupOf(workdir string, s config.Settings) string {
	if manifests, _ := lane.Manifests(workdir); s.Setup == "" && len(manifests) > 0 {
		return "each lane gets the dependencies of " + strings.Join(manifests, ", ")
	}
	return s.Setup
}

// withOrigins returns the gates, each with where it came from.
func withOrigins(gates []plan.Gate, p *plan.Plan, s config.Settings) []plan.Gate {
	gates, origin := slices.Clone(gates), "your settings"
	if len(s.Gates) == 0 && len(p.Gates) > 0 {
		origin = p.Path
	}
	for i := range gates {
		gates[i].From = cmp.Or(gates[i].From, origin)
	}
	return gates
}
