package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"ralph/internal/agent"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/prompt"
	"ralph/internal/worker"
)

// The roles that an agent is called in.
const (
	RoleImplement = "implement"
	RoleFix       = "fix"
	RoleReview    = "review"
	RoleValidate  = "validate"
	RolePlan      = "plan"
)

// Settings are the owner's choices for a run, with every default filled in. The
// journal records them.
type Settings struct {
	Agent       agent.Spec            `json:"agent"`
	Roles       map[string]agent.Spec `json:"roles,omitempty"`
	LastAttempt agent.Spec            `json:"last_attempt,omitzero"` // for an item's last attempt
	Fallback    []agent.Spec          `json:"fallback,omitempty"`    // while the first is limited
	Prices      map[string]Price      `json:"prices,omitempty"`      // by model, or else by agent

	Gates          []plan.Gate `json:"gates,omitempty"`         // override the plan's
	DefaultGates   []plan.Gate `json:"default_gates,omitempty"` // for a plan with none
	NoGates        bool        `json:"no_gates,omitempty"`
	NoCommitChecks bool        `json:"no_commit_checks,omitempty"`
	Setup          string      `json:"setup,omitempty"`
	JUnit          string      `json:"junit,omitempty"` // where gates write their reports
	Until          string      `json:"until,omitempty"` // the command that ends a loop with no plan
	Protected      []string    `json:"protected,omitempty"`

	Jobs          int           `json:"jobs"`
	GateJobs      int           `json:"gate_jobs"`
	MaxIterations int           `json:"max_iterations,omitempty"` // 0: from the budgets
	MaxAttempts   int           `json:"max_attempts"`
	MaxFound      int           `json:"max_found,omitempty"`
	MaxCost       float64       `json:"max_cost,omitempty"`
	MaxTime       time.Duration `json:"max_time,omitempty"`
	Timeout       time.Duration `json:"timeout"`
	IdleTimeout   time.Duration `json:"idle_timeout"`
	GateTimeout   time.Duration `json:"gate_timeout"`
	WaitTimeout   time.Duration `json:"wait_timeout"`

	OverlapAfter time.Duration `json:"-"` // checks that take less are waited for

	Review     bool     `json:"review,omitempty"`
	Validate   bool     `json:"validate,omitempty"`
	NoOverlap  bool     `json:"no_overlap,omitempty"`
	InPlace    bool     `json:"in_place,omitempty"`
	Commit     bool     `json:"commit,omitempty"`
	Sandbox    bool     `json:"sandbox,omitempty"`
	PassEnv    []string `json:"pass_env,omitempty"`
	AllowPaths []string `json:"allow_paths,omitempty"`
	Hidden     string   `json:"hidden,omitempty"`     // an absolute path
	HiddenSum  string   `json:"hidden_sum,omitempty"` // of the files there
	KeepHidden bool     `json:"-"`                    // --hidden was not given, so the plan's last run supplies Hidden
	PR         bool     `json:"pr,omitempty"`         // recorded for `ralph start`; the engine never pushes

	// These are not recorded: host.Open sets them in each process of an interactive loop.
	Hosted       bool `json:"-"`
	MaxIdleTurns int  `json:"-"` // turns in a row with no change that stop the run; 0: no such limit
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input  float64 `json:"input"  toml:"input"  doc:"tokens read, less the cached ones"`
	Cached float64 `json:"cached" toml:"cached" doc:"tokens read from the provider's cache"`
	Output float64 `json:"output" toml:"output" doc:"tokens written"`
}

// Installed returns a test of whether the gates in workdir can count on a program.
// It returns nil if there is a setup command, which may install any program.
func (s Settings) Installed(workdir string) func(program string) bool {
	if s.Setup != "" {
		return nil
	}
	return gate.Installed(workdir)
}

// Access returns what agents and gates may reach.
func (s Settings) Access() worker.Access {
	return worker.Access{Sandbox: s.Sandbox, PassEnv: s.PassEnv, AllowPaths: s.AllowPaths, Hidden: s.Hidden}
}

// DeclaredGates returns the gates that the owner gave for p. If they gave none,
// and did not say that there are none, ok is false and gates are to be detected.
func (s Settings) DeclaredGates(p *plan.Plan) (gates []plan.Gate, ok bool) {
	switch {
	case s.NoGates:
		return nil, true
	case len(s.Gates) > 0:
		return s.Gates, true
	case len(p.Gates) > 0 || p.NoGates:
		return p.Gates, true
	}
	return s.DefaultGates, len(s.DefaultGates) > 0 || p.Policy.GatesOptional
}

// ProtectedIn lists the paths, from the workdir, that no agent may create or change while it works on p.
func (s Settings) ProtectedIn(p *plan.Plan) []string {
	names := slices.Concat([]string{File, prompt.Dir + "/"}, p.Protected, p.Files.Reserved, s.Protected)
	if p.Files.Prompt != "" {
		names = append(names, p.Files.Prompt)
	}
	return names
}

// Pick returns who chooses the next item of p. With several lanes it is always the
// engine, since two agents could choose the same item.
func (s Settings) Pick(p *plan.Plan) plan.Pick {
	if p.Policy.Pick == plan.AgentPicks && s.Jobs > 1 {
		return plan.EnginePicks
	}
	return p.Policy.Pick
}

// For returns the agent for a role.
func (s Settings) For(role string) agent.Spec { return cmp.Or(s.Roles[role], s.Agent) }

// Agents returns every agent that the settings name.
func (s Settings) Agents() []agent.Spec {
	return slices.Concat([]agent.Spec{s.Agent, cmp.Or(s.LastAttempt, s.Agent)}, s.Fallback, slices.Collect(maps.Values(s.Roles)))
}

// CheckCost refuses a cap on cost that could not be kept.
func (s Settings) CheckCost() error {
	for _, spec := range s.Agents() {
		_, priced := s.price(spec)
		switch {
		case s.MaxCost == 0 || spec.ReportsCost():
		case spec.Command != "":
			return errors.New("--max-cost cannot be kept, since --agent-cmd reports neither cost nor tokens: use --max-iterations or --max-time")
		case !priced:
			return fmt.Errorf("--max-cost cannot be kept, since %s does not report its cost: drop it, or give input, cached and output prices under [prices.%q] in ralph.toml", spec, spec.Name)
		}
	}
	return nil
}

func (s Settings) price(spec agent.Spec) (Price, bool) {
	if p, ok := s.Prices[spec.Model]; ok {
		return p, true
	}
	p, ok := s.Prices[spec.Name]
	return p, ok
}

// Priced fills in a cost that the agent did not report, if it counted tokens.
func (s Settings) Priced(spec agent.Spec, u agent.Usage) agent.Usage {
	if p, ok := s.price(spec); ok && !u.Priced && u != (agent.Usage{}) {
		u.Cost = (float64(u.Input)*p.Input + float64(u.Cached)*p.Cached + float64(u.Output)*p.Output) / 1e6
		u.Priced = true
	}
	return u
}
