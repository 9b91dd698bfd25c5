package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/ui"
	"ralph/internal/usage"
	"ralph/internal/verify"
)

func checkCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check [PLAN]",
		Short: "Read and lint a plan; show its items, order and gates",
		Long:  "Read and lint a plan, and show its items, their order and the gates. It runs and writes nothing.",
		Example: `  ralph check
  ralph check plans/prd.json --json`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := config.AddFlags(cmd.Flags(), "gate", "no_gates", "setup")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		src, err := findPlan(cmd.Context(), strings.Join(args, ""))
		if err != nil && !asJSON {
			return err
		}
		var gates []plan.Gate
		var s config.Settings
		if err != nil {
			src.Plan = &plan.Plan{Path: strings.Join(args, "")}
		} else {
			gates, s, err = checkGates(src, flags)
			verify.Suggest(src.Plan, gates)
		}
		if err != nil && !asJSON {
			return usage.Wrap(err)
		} else if err != nil {
			src.Plan.Errorf(0, "%v", err)
		}
		if asJSON {
			err = ui.CheckJSON(cmd.OutOrStdout(), src.Plan, gates)
		} else {
			ui.Check(cmd.OutOrStdout(), src.Plan, withOrigins(gates, src.Plan, s), setupOf(src.Workdir, s))
			err = nil
		}
		return errors.Join(err, usage.Wrap(src.Plan.Err()))
	}
	return cmd
}

// checkGates returns the plan's gates and their settings, and adds to its problems those of gates from elsewhere.
func checkGates(src format.Source, flags *config.Flags) (gates []plan.Gate, s config.Settings, err error) {
	c, err := config.Load(src.Workdir, flags)
	if err != nil {
		return nil, s, err
	}
	s = c.GateSettings()
	found, declared, err := gatesOf(src, s)
	if err == nil && !declared {
		found.Notes, err = found.Warnings(gate.OnDisk(src.Workdir))
	}
	if err != nil {
		return nil, s, err
	}
	gates = found.Gates
	for _, note := range found.Notes {
		src.Plan.Warnf(0, "%s", note)
	}
	if fsys, dir := gate.OnDisk(src.Workdir); !declared && s.Setup == "" {
		if err := gate.CheckInstalled(fsys, dir, gates, gate.Installed(src.Workdir)); err != nil {
			src.Plan.Warnf(0, "%v", err)
		}
	}
	if len(gates) == 0 && !declared {
		src.Plan.Warnf(0, "no gate was found, and `ralph run` needs one: pass --gate 'COMMAND', or set gate in %s", config.File)
	}
	for _, g := range gates {
		if why := plan.Unsound(g.Command); why != "" && (len(s.Gates) > 0 || len(src.Plan.Gates) == 0) {
			src.Plan.Warnf(0, "the gate `%s` %s", g.Command, why)
		}
	}
	return gates, s, nil
}
