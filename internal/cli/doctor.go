package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"ralph/internal/agent"
	"ralph/internal/checkout"
	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/lane"
	"ralph/internal/plan"
	"ralph/internal/precommit"
	"ralph/internal/proc"
	"ralph/internal/text"
	"ralph/internal/turn"
	"ralph/internal/ui"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [PLAN]",
		Short: "Check that a run could start here, and say what to mend",
		Long: `Check git, the settings, the plan, the agents, the gates, setup, the commit hook and confinement,
and say what to do about each fault. It runs no gate and calls no model. Exit 1 means a fault.`,
		Example: `  ralph doctor
  ralph doctor --agent codex`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := config.AddFlags(cmd.Flags(), "agent", "agent_cmd", "gate", "no_gates", "setup", "pass_env", "allow_path", "no_sandbox")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cwd, err := workingDir()
		if err != nil {
			return err
		}
		d := &doctor{out: cmd.OutOrStdout()}
		d.git(cmd.Context(), cwd)
		src := d.plan(cwd, strings.Join(args, ""))
		c, err := config.Load(src.Workdir, flags)
		if err == nil {
			_, err = turn.LoadPrompts(src.Workdir)
		}
		if d.verdict("settings", "valid", err); err == nil { // all else depends on them
			d.withheld(c.PassEnv, d.agents(cmd.Context(), c))
			d.gates(cmd.Context(), src, c.GateSettings())
			d.commitHook(cmd.Context(), src.Workdir, c.GateSettings())
			d.confinement(c.GateSettings())
		}
		if d.faults > 0 {
			fmt.Fprintf(d.out, "\n%s to mend.\n", text.Plural(d.faults, "fault"))
			return exit(exitError)
		}
		fmt.Fprintln(d.out, "\nNo faults.")
		return nil
	}
	return cmd
}

// A doctor prints its findings, and counts the faults among them.
type doctor struct {
	out    io.Writer
	faults int
}

func (d *doctor) say(tone ui.Tone, topic, finding string) {
	if tone == ui.Bad {
		d.faults++
	}
	mark := tone.Mark()
	if ui.Fancy(d.out) {
		mark = tone.Paint(mark)
	}
	fmt.Fprintf(d.out, "%s %-12s %s\n", mark, topic, strings.ReplaceAll(text.Plain(finding), "\n", fmt.Sprintf("\n%15s", "")))
}

// verdict prints one finding: the error as a fault, or else the text well.
func (d *doctor) verdict(topic, well string, fault error) {
	if fault != nil {
		d.say(ui.Bad, topic, fault.Error())
	} else {
		d.say(ui.Good, topic, well)
	}
}

func (d *doctor) git(ctx context.Context, dir string) {
	repo, err := git.Open(ctx, dir) // also finds a git that is missing or too old
	if err != nil && !errors.Is(err, git.ErrNoRepo) {
		d.say(ui.Bad, "git", err.Error())
		return
	}
	version, fault := git.Version(ctx)
	if d.verdict("git", version, fault); err != nil {
		d.say(ui.Warn, "repository", "none: run `git init` and commit your files, unless the folder is empty or the run is --in-place")
		return
	}
	defer repo.Close()
	d.say(ui.Good, "repository", repo.Root)
	d.verdict("identity", "commits can be made", repo.CheckIdentity(ctx))
}

// plan returns the plan, or with none, an empty one in dir.
func (d *doctor) plan(dir, arg string) format.Source {
	src, err := format.Find(dir, arg)
	_, several := errors.AsType[*format.AmbiguousError](err)
	switch {
	case err == nil:
		d.verdict("plan", src.Plan.Path+", "+text.Plural(len(src.Plan.Items), "item"), src.Plan.Err())
		return src
	case arg == "" && errors.Is(err, format.ErrNoPlan):
		d.say(ui.Warn, "plan", "none: start one with `ralph init` or `ralph plan GOAL`")
	case several:
		d.say(ui.Warn, "plan", err.Error())
	default:
		d.say(ui.Bad, "plan", err.Error())
	}
	return format.Source{Workdir: dir, Plan: &plan.Plan{}}
}

// agents shows every CLI that is installed. One that a run would not use is no fault.
// It returns the agents that a run would use.
func (d *doctor) agents(ctx context.Context, c *config.Config) []agent.Spec {
	var s config.Settings
	s.MaxCost, s.Prices = c.MaxCost, c.Prices
	err := c.ChooseAgents(&s)
	d.verdict("agent", s.Agent.String(), err)

	names := slices.DeleteFunc(agent.Names(), func(name string) bool { return agent.Spec{Name: name}.Check() != nil })
	versions, faults := make([]string, len(names)), make([]error, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() { versions[i], faults[i] = agent.Spec{Name: name}.Version(ctx) })
	}
	asking.Wait()
	for i, name := range names {
		used := slices.ContainsFunc(s.Agents(), func(spec agent.Spec) bool { return spec.Name == name })
		switch {
		case faults[i] == nil || used && err == nil:
			d.verdict("installed", name+" "+versions[i], faults[i])
		case err == nil || err.Error() != faults[i].Error():
			d.say(ui.Warn, "installed", faults[i].Error())
		}
	}
	for _, spec := range slices.Compact(s.Agents()) {
		if command, isACP := strings.CutPrefix(spec.Name, "acp:"); isACP || spec.Command != "" {
			if missing := gate.Missing(ctx, cmp.Or(spec.Command, command)); len(missing) > 0 {
				d.say(ui.Bad, "agent", notOnPath(missing, "choose another agent"))
			}
		}
	}
	return s.Agents()
}

// withheld names the variables that look secret, and that neither an agent nor a gate would get.
func (d *doctor) withheld(passed []string, agents []agent.Spec) {
	if names := proc.Withheld(os.Environ(), slices.Concat(passed, agent.Logins(agents))); len(names) > 0 {
		d.say(ui.Good, "withheld", ansi.Wordwrap(strings.Join(names, ", "), 90, "")+"\nthese look secret; if a gate needs one, pass --pass-env NAME")
	}
}

func (d *doctor) gates(ctx context.Context, src format.Source, s config.Settings) {
	_, addsPrograms := lane.Manifests(src.Workdir)
	switch missing := gate.Missing(ctx, s.Setup); {
	case len(missing) > 0:
		d.say(ui.Bad, "setup", s.Setup+"\n"+notOnPath(missing, "change setup"))
	default:
		d.say(ui.Good, "setup", cmp.Or(setupOf(src.Workdir, s), "none is set; if a fresh clone needs one, set setup in "+config.File))
	}

	found, declared, err := gatesOf(src, s)
	if err == nil && !declared {
		found.Notes, err = found.Warnings(gate.OnDisk(src.Workdir))
	}
	for _, note := range found.Notes {
		d.say(ui.Warn, "gate", note)
	}
	switch {
	case err != nil:
		d.say(ui.Bad, "gate", err.Error())
	case len(found.Gates) > 0:
	case declared:
		d.say(ui.Warn, "gate", "none, so work lands unchecked")
	case checkout.IsEmpty(src.Workdir):
		d.say(ui.Good, "gate", "detected as the project appears")
	default:
		d.say(ui.Bad, "gate", "none was found: pass --gate 'COMMAND', or set gate in "+config.File)
	}
	for _, g := range withOrigins(found.Gates, src.Plan, s) {
		shown := g.Command + "  (from " + g.From + ")"
		switch missing := gate.Missing(ctx, g.Command); {
		case len(missing) == 0:
			d.say(ui.Good, "gate", shown)
		case addsPrograms || s.Setup != "":
			d.say(ui.Warn, "gate", shown+"\n"+notOnPath(missing, "make sure that setup does"))
		default:
			d.say(ui.Bad, "gate", shown+"\n"+notOnPath(missing, "change the gate"))
		}
	}
}

func notOnPath(programs []string, otherwise string) string {
	return fmt.Sprintf("not on PATH: %s; install it, or %s", strings.Join(programs, ", "), otherwise)
}

func (d *doctor) commitHook(ctx context.Context, dir string, s config.Settings) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return // the fault is printed already
	}
	defer repo.Close()
	switch name, err := precommit.Name(ctx, repo); {
	case err != nil:
		d.say(ui.Warn, "commit hook", err.Error())
	case name == "":
		d.say(ui.Good, "commit hook", "none")
	case s.NoCommitChecks || s.NoGates:
		d.say(ui.Warn, "commit hook", name+" is not run, as commit checks are turned off")
	default:
		d.say(ui.Good, "commit hook", name+" judges each item before it lands")
	}
}

func (d *doctor) confinement(s config.Settings) {
	const advice = "agents can read and write wherever you can, so prefer a container or a virtual machine"
	system, err := proc.Enforcer()
	switch {
	case !s.Sandbox:
		d.say(ui.Warn, "confinement", "turned off by no_sandbox: "+advice)
		return
	case err != nil:
		d.say(ui.Warn, "confinement", fmt.Sprintf("%v\n%s", err, advice))
		return
	case system.Gaps() != "":
		d.say(ui.Warn, "confinement", fmt.Sprintf("by %s, which held against a canary; %s", system.Means, system.Gaps()))
	default:
		d.say(ui.Good, "confinement", fmt.Sprintf("by %s, which held against a canary", system.Means))
	}
	policy := s.Access().Outline()
	list := func(topic, intro string, paths []string) {
		if len(paths) > 0 {
			d.say(ui.Good, topic, ansi.Wordwrap(intro+strings.Join(paths, ", "), 90, ""))
		}
	}
	list("may write", "their lane, ", policy.Write)
	list("may not read", "", append([]string{"other lanes", "other agents' logins"}, policy.Deny...))
	d.say(ui.Good, "may not push", "to your remotes, or to another machine")
	list("setup alone", "reads the logins in ", policy.Setup)
	for _, path := range policy.Missing {
		d.say(ui.Warn, "allow_path", path+" does not exist, so it allows nothing: make it, or mend the name")
	}
}
