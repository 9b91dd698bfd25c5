package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"ralph/internal/proc"
)

// An adapter is all that is particular to one CLI.
type adapter struct {
	name    string
	program string
	install string   // the command that installs or updates it
	minimum string   // the oldest version known to take our flags
	login   []string // the variables that hold its login; a prefix ends in *
	priced  bool     // it reports what a turn cost

	// clouds, if set, returns the clouds through which the CLI is set up to log in.
	clouds func(s Spec) []cloud

	// launch says how to start a turn. r.Prompt is the text to send, and
	// r.Session is set only if that session is to be resumed.
	launch func(s Spec, r Request) launch
	// decode applies one event of the CLI's standard output to the turn.
	decode func(t *turn, event gjson.Result)
	// decodeLog, if set, does so for a line of its standard error.
	decodeLog func(t *turn, line string)
	// status, if set, gives the HTTP status that an exit code stands for.
	status func(exit int) int
	// acp is set if the CLI speaks the Agent Client Protocol.
	acp bool
}

// A launch is how one turn of a CLI starts.
type launch struct {
	argv, env []string
	files     map[string]string // contents by path, written first
	stdin     string
}

// option adds a flag with its value, unless the value is empty.
func (l *launch) option(flag, value string) {
	if value != "" {
		l.argv = append(l.argv, flag, value)
	}
}

// commandTimeout replaces a CLI's limit on one shell command, where it can be
// set. It outlasts a `ralph gate` of 30 minutes that had to wait for another.
const commandTimeout = 65 * time.Minute

// adapters lists the known CLIs in the order in which they are looked for.
func adapters() []adapter {
	return []adapter{claude(), codex(), gemini(), opencode(), pi(), copilot(), cursor()}
}

// Names lists the agents that can be chosen by name.
func Names() []string {
	var names []string
	for _, a := range adapters() {
		names = append(names, a.name)
	}
	return names
}

// Detect returns the first agent that is on PATH. It starts nothing.
func Detect() (name string, ok bool) {
	for _, a := range adapters() {
		if proc.Installed(a.program) {
			return a.name, true
		}
	}
	return "", false
}

// adapter returns the adapter that s names, or the zero one for a plain command, which needs none.
func (s Spec) adapter() (adapter, error) {
	if s.Command != "" {
		return adapter{}, nil
	}
	if command, ok := strings.CutPrefix(s.Name, "acp:"); ok {
		if strings.TrimSpace(command) == "" {
			return adapter{}, errors.New(`agent "acp:" names no command: write it as in --agent "acp:gemini --acp"`)
		}
		return anyACP(command), nil
	}
	for _, a := range adapters() {
		if a.name == s.Name {
			return a, nil
		}
	}
	names := strings.Join(Names(), ", ")
	if s.Name == "" {
		return adapter{}, fmt.Errorf("no agent found on PATH: install one of %s, or give --agent-cmd", names)
	}
	return adapter{}, fmt.Errorf("unknown agent %q: use one of %s, or acp:CMD, or give --agent-cmd", s.Name, names)
}

// Validate fails for an unknown agent, or a model or effort that is a flag. It does not look at this machine.
func (s Spec) Validate() error {
	a, err := s.adapter()
	if err != nil || a.program == "" {
		return err
	}
	for _, value := range []string{s.Model, s.Effort} {
		if strings.HasPrefix(value, "-") {
			return fmt.Errorf("%q is a flag, not a model or an effort: give --model and --effort a name", value)
		}
	}
	return nil
}

// Check reports why the agent could not be started here. It starts nothing.
func (s Spec) Check() error {
	a, _ := s.adapter()
	if err := s.Validate(); err != nil || a.program == "" {
		return err
	}
	if !proc.Installed(a.program) {
		return fmt.Errorf("%s is not on PATH: install it (%s), or choose another --agent", a.program, a.install)
	}
	return nil
}

// Version asks the CLI for its version, which comes with an error if it is too
// old. An agent that is given as a command has none.
func (s Spec) Version(ctx context.Context) (string, error) {
	a, _ := s.adapter()
	if err := s.Check(); err != nil || a.program == "" {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := proc.Output(ctx, proc.Command{Argv: []string{a.program, "--version"}})
	if err != nil {
		return "", fmt.Errorf("%s does not start: %w; install it again (%s)", a.program, err, a.install)
	}
	version := regexp.MustCompile(`\d+(\.\d+)+`).FindString(string(out))
	if version == "" {
		return "", fmt.Errorf("`%s --version` printed no version: check that it is the agent (%s)", a.program, a.install)
	}
	if !atLeast(version, a.minimum) {
		return version, fmt.Errorf("%s %s is older than %s: update it (%s)", a.program, version, a.minimum, a.install)
	}
	return version, nil
}

// ReportsCost tells whether the agent says what its turns cost.
func (s Spec) ReportsCost() bool {
	a, _ := s.adapter()
	return a.priced
}
