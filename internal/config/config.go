// Package config settles a run's settings: flags over ralph.toml over the user's
// own config over the defaults.
package config

import (
	"fmt"
	"time"
)

// Config is every setting. A field with a help tag is also a flag, named as its
// key with "-" for "_"; the word in brackets names its value. The others have a
// doc tag, for the reference. One tagged owner may not come from a repository's file.
type Config struct {
	Agent    string `toml:"agent" help:"the agent's [NAME], or acp:CMD (default: the first found on PATH)"`
	AgentCmd string `toml:"agent_cmd" help:"a shell [CMD] to use as the agent: prompt in, final message out"`
	Model    string `toml:"model" help:"the agent's [MODEL]"`
	Effort   string `toml:"effort" help:"the agent's reasoning effort, a [LEVEL] such as high"`
	Gate     Gates  `toml:"gate" help:"a [CMD] that must exit 0 for work to land (repeatable)"`
	NoGates  bool   `toml:"no_gates" help:"run with no gates; items land unchecked"`
	Setup    string `toml:"setup" help:"a [CMD] that installs dependencies in a lane (default: detected)"`

	Jobs          int     `toml:"jobs" short:"j" help:"work on [N] items at once"`
	GateJobs      int     `toml:"gate_jobs" help:"gate [N] candidates at once (default: as --jobs)"`
	MaxIterations int     `toml:"max_iterations" help:"stop after [N] fresh agent contexts (default: what the budgets add up to, at least 50)"`
	MaxAttempts   int     `toml:"max_attempts" help:"block an item after [N] attempts, counted across restarts"`
	MaxFound      int     `toml:"max_found" help:"let up to [N] items that agents find join the run by themselves (default: you accept each)"`
	MaxCost       float64 `toml:"max_cost" help:"stop once the run has cost [USD], counted across restarts"`

	MaxTime     Duration `toml:"max_time" help:"stop after the time [D], such as 8h"`
	Timeout     Duration `toml:"timeout" help:"end an agent's turn after [D]"`
	IdleTimeout Duration `toml:"idle_timeout" help:"end a turn with no output, write or gate for [D]"`
	GateTimeout Duration `toml:"gate_timeout" help:"fail a gate after [D]"`
	WaitTimeout Duration `toml:"wait_timeout" help:"after a WAIT promise, wait at most [D]"`

	Review     bool `toml:"review" help:"have each item reviewed before it lands (default for epics)"`
	NoValidate bool `toml:"no_validate" help:"skip the closing look, in which a fresh agent checks each item"`
	NoOverlap  bool `toml:"no_overlap" help:"start no item on work that is still being checked"`
	InPlace    bool `toml:"in_place" help:"work in this checkout instead of a lane"`
	Commit     bool `toml:"commit" help:"commit each item (default, except for checklists)"`

	PassEnv   List   `toml:"pass_env" owner:"" help:"let the variable [NAME] through to agents and gates (repeatable)"`
	AllowPath List   `toml:"allow_path" owner:"" help:"let agents and gates read and write [PATH] (repeatable)"`
	Hidden    string `toml:"hidden" owner:"" help:"a folder [DIR] of tests that no agent sees, and that the run must pass (default: as in the plan's last run)"`
	NoSandbox bool   `toml:"no_sandbox" owner:"" help:"let agents and gates write anywhere"`
	PR        bool   `toml:"pr" owner:"" help:"push the branch and open a draft pull request (implies --commit)"`
	DryRun    bool   `toml:"dry_run" help:"show the order, the gates and the first prompt, and run nothing"`
	JSON      bool   `toml:"json" help:"print the journal's events, one JSON object a line"`

	NoCommitChecks bool             `toml:"no_commit_checks" doc:"do not run the project's pre-commit hook on each item's work"`
	JUnit          string           `toml:"junit" doc:"a glob of the JUnit reports that the gates write"`
	ProtectedPaths List             `toml:"protected_paths" doc:"files, folders or globs that no agent may change"`
	Fallback       List             `toml:"fallback" doc:"agents to use while the first is limited, each NAME, NAME/MODEL, acp:CMD or cmd:CMD"`
	LastAttempt    Agent            `toml:"last_attempt" doc:"the agent for an item's last attempt"`
	Roles          map[string]Agent `toml:"roles" doc:"the agent for a role: implement, fix, review, validate or plan"`
	Prices         map[string]Price `toml:"prices" doc:"US dollars for a million tokens, by model or agent"`

	Tracker Tracker `toml:"tracker" doc:"who hears of each item's start and landing"`
	Notify  Notify  `toml:"notify" doc:"how you hear of a run's end, and of items that need you"`

	given     map[string]bool // the keys that any layer set
	gateFlags bool            // Gate comes from flags, and so overrides the plan's
	remote    bool            // see Flags.Remote
}

// An Agent is the choice for one purpose. What it leaves out is as for all others.
type Agent struct {
	Agent    string `toml:"agent" doc:"as --agent"`
	AgentCmd string `toml:"agent_cmd" doc:"as --agent-cmd"`
	Model    string `toml:"model" doc:"as --model"`
	Effort   string `toml:"effort" doc:"as --effort"`
}

func defaults() *Config {
	return &Config{
		Jobs: 1, MaxAttempts: 3,
		Timeout: Duration{time.Hour}, IdleTimeout: Duration{20 * time.Minute},
		GateTimeout: Duration{30 * time.Minute}, WaitTimeout: Duration{30 * time.Minute},
		given: map[string]bool{},
	}
}

// A Duration is a time as people write it, such as 90s or 1h30m.
type Duration struct{ time.Duration }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	if d.Duration, err = time.ParseDuration(string(text)); err != nil || d.Duration <= 0 {
		return fmt.Errorf("%q is not a length of time: write it like \"90s\", \"30m\" or \"8h\"", text)
	}
	return nil
}

// A List is several strings. A file may give one without brackets.
type List []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *List) UnmarshalText(text []byte) error {
	*l = List{string(text)}
	return nil
}
