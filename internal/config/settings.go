package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ralph/internal/agent"
	"ralph/internal/plan"
)

// The most lanes that a run may have: on one machine, and on several.
const (
	MaxJobs       = 32
	MaxRemoteJobs = 1024
)

// overlapAfter is how long checks must take before starting the next item early is worth the risk of a wasted turn.
const overlapAfter = 500 * time.Millisecond

func (c *Config) check() error {
	lanes := MaxJobs
	if c.remote {
		lanes = MaxRemoteJobs
	}
	for _, n := range []struct {
		key        string
		value, max int
	}{
		{"jobs", c.Jobs, lanes}, {"gate_jobs", c.GateJobs, lanes},
		{"max_iterations", c.MaxIterations, 1_000_000}, {"max_attempts", c.MaxAttempts, 1000},
	} {
		if c.given[n.key] && (n.value < 1 || n.value > n.max) {
			name := "--" + flagName(n.key)
			if n.key == "jobs" {
				name = "-j (--jobs)"
			}
			return fmt.Errorf("%s is %d: give a number from 1 to %d", name, n.value, n.max)
		}
	}
	for key, d := range map[string]Duration{
		"max_time": c.MaxTime, "timeout": c.Timeout, "idle_timeout": c.IdleTimeout, "gate_timeout": c.GateTimeout, "wait_timeout": c.WaitTimeout,
	} {
		if c.given[key] && d.Duration <= 0 {
			return fmt.Errorf("--%s is %s: give a length of time, such as 30m", flagName(key), d)
		}
	}
	roles := []string{RoleImplement, RoleFix, RoleReview, RoleValidate, RolePlan}
	for role := range c.Roles {
		if !slices.Contains(roles, role) {
			return fmt.Errorf("[roles.%s] is no role: use %s", role, strings.Join(roles, ", "))
		}
	}
	switch {
	case c.given["max_cost"] && !(c.MaxCost > 0):
		return fmt.Errorf("--max-cost is %v: give an amount in US dollars, above 0", c.MaxCost)
	case slices.ContainsFunc(c.Gate, func(g Gate) bool { return strings.TrimSpace(g.Command) == "" }):
		return errors.New("a gate is empty, and would pass anything: give a command, or pass --no-gates")
	}
	return cmp.Or(c.Tracker.check(), c.Notify.check())
}

// GateSettings returns the part of the settings that chooses gates. It looks for no agent.
func (c *Config) GateSettings() Settings {
	s := Settings{
		NoGates: c.NoGates, Setup: c.Setup, JUnit: c.JUnit, GateTimeout: c.GateTimeout.Duration, Sandbox: !c.NoSandbox, PassEnv: c.PassEnv,
		NoCommitChecks: c.NoCommitChecks, AllowPaths: c.AllowPath, Hidden: c.Hidden,
	}
	for _, g := range c.Gate {
		s.DefaultGates = append(s.DefaultGates, g.planned())
	}
	if c.gateFlags {
		s.Gates, s.DefaultGates = s.DefaultGates, nil
	}
	return s
}

// Settings returns the settings for running a plan with that policy. It does not
// fill in or check the agents: see ChooseAgents.
func (c *Config) Settings(policy plan.Policy) (Settings, error) {
	s := c.GateSettings()
	s.KeepHidden = !c.given["hidden"]
	s.Protected, s.Prices, s.PR = c.ProtectedPaths, c.Prices, c.PR
	s.Jobs, s.GateJobs, s.MaxIterations, s.MaxAttempts = c.Jobs, cmp.Or(c.GateJobs, c.Jobs), c.MaxIterations, c.MaxAttempts
	s.MaxCost, s.MaxTime = c.MaxCost, c.MaxTime.Duration
	s.Timeout, s.IdleTimeout, s.WaitTimeout = c.Timeout.Duration, c.IdleTimeout.Duration, c.WaitTimeout.Duration

	either := func(key string, given, otherwise bool) bool {
		return c.given[key] && given || !c.given[key] && otherwise
	}
	s.Review, s.Validate = either("review", c.Review, policy.Review), !c.NoValidate
	s.Commit = either("commit", c.Commit, !policy.NoCommit || c.PR)
	s.InPlace, s.NoOverlap, s.OverlapAfter = c.InPlace, c.NoOverlap, overlapAfter
	switch {
	case s.InPlace && s.Jobs > 1:
		return s, fmt.Errorf("-j %d needs a lane for each job, and --in-place has only this checkout: drop one of them", s.Jobs)
	case s.InPlace || policy.Pick == plan.SinglePass:
		s.Jobs, s.GateJobs = 1, 1
	}
	return s, nil
}

// ChooseAgents fills in the agents of s, and checks that each can be started,
// unless that is for other machines to do.
func (c *Config) ChooseAgents(s *Settings) error {
	s.Agent = agent.Spec{Name: c.Agent, Command: c.AgentCmd, Model: c.Model, Effort: c.Effort}
	check := agent.Spec.Ready
	if c.remote {
		check = agent.Spec.Validate
	}
	if c.Agent == "" && c.AgentCmd == "" {
		if c.remote {
			return fmt.Errorf("name the agent that the workers have: pass --agent (%s) or --agent-cmd", strings.Join(agent.Names(), ", "))
		}
		var found bool
		if s.Agent.Name, found = agent.Detect(); !found {
			return fmt.Errorf("no agent was found on PATH: install one (%s), or name any program with --agent-cmd", strings.Join(agent.Names(), ", "))
		}
	}
	s.Roles = map[string]agent.Spec{}
	for _, role := range slices.Sorted(maps.Keys(c.Roles)) {
		s.Roles[role] = c.Roles[role].over(s.Agent)
	}
	if c.LastAttempt != (Agent{}) {
		s.LastAttempt = c.LastAttempt.over(s.For(RoleImplement))
	}
	for _, choice := range c.Fallback {
		spec := agent.Spec{Name: choice}
		if command, ok := strings.CutPrefix(choice, "cmd:"); ok {
			spec = agent.Spec{Command: command}
		} else if !strings.HasPrefix(choice, "acp:") {
			spec.Name, spec.Model, _ = strings.Cut(choice, "/")
		}
		s.Fallback = append(s.Fallback, spec)
	}
	for _, spec := range slices.Compact(s.Agents()) {
		if err := check(spec); err != nil {
			return err
		}
	}
	return s.CheckCost()
}

func (a Agent) over(base agent.Spec) agent.Spec {
	if a.Agent != "" && a.Agent != base.Name || a.AgentCmd != "" {
		base = agent.Spec{Name: a.Agent, Command: a.AgentCmd}
	}
	base.Model, base.Effort = cmp.Or(a.Model, base.Model), cmp.Or(a.Effort, base.Effort)
	return base
}
