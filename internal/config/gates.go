package config

import (
	"cmp"
	"slices"

	"ralph/internal/plan"
)

// A Gate is written as its command, or as a table.
type Gate struct {
	Command string `toml:"command" doc:"what must exit 0"`
	Name    string `toml:"name" doc:"what the output calls it (default: its command)"`
	Fast    bool   `toml:"fast" doc:"a lint or a type check, which an epic runs after every task"`
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Gate) UnmarshalText(text []byte) error {
	*g = Gate{Command: string(text)}
	return nil
}

func (g Gate) planned() plan.Gate {
	return plan.Gate{Name: cmp.Or(g.Name, g.Command), Command: g.Command, Fast: g.Fast}
}

// Gates are several gates. A file may give one command without brackets.
type Gates []Gate

// UnmarshalText implements encoding.TextUnmarshaler.
func (g *Gates) UnmarshalText(text []byte) error { return g.Set(string(text)) }

// areGates reports whether a file's value holds only text and tables. The decoder
// would take `gate = true` for the command true, which passes anything.
func areGates(value any) bool {
	switch value := value.(type) {
	case nil, string, map[string]any:
		return true
	case []any:
		return !slices.ContainsFunc(value, func(entry any) bool { return !areGates(entry) })
	}
	return false
}

// Set implements pflag.Value: each use of the flag adds a gate.
func (g *Gates) Set(command string) error {
	*g = append(*g, Gate{Command: command})
	return nil
}

// String implements pflag.Value: there is no default to show.
func (*Gates) String() string { return "" }

// Type implements pflag.Value.
func (*Gates) Type() string { return "stringArray" }
