package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const gateShapes = `a command in quotes, or a list of commands or of tables such as {name = "test", command = "npm test"}`

// explain names the line of a fault in a file, and the way to mend it.
func explain(name string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("%s:%d: unknown key %q: %s", name, line, strings.Join(unknown.Errors[0].Key(), "."), suggest(unknown.Errors[0].Key()))
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, _ := bad.Position()
	cause := strings.TrimPrefix(bad.Error(), "toml: ")
	switch _, kind, mistyped := strings.Cut(cause, " of type "); {
	case mistyped:
		cause = strings.Join(bad.Key(), ".") + " must be " + cmp.Or(map[string]string{
			"int": "a whole number, with no quotes", "float64": "a number, with no quotes", "bool": "true or false, with no quotes",
			"string": "text in quotes", "config.List": "text in quotes, or a list of such", "config.Gates": gateShapes,
		}[kind], "a table")
	case strings.HasPrefix(cause, "expected keyword"), strings.HasSuffix(cause, "at start of value"):
		cause = `this value cannot be read: put text in straight quotes, as in key = "value"`
	}
	return fmt.Errorf("%s:%d: %s", name, line, cause)
}

// suggest says what to do about an unknown key, which is given with the tables that hold it.
func suggest(unknown []string) string {
	bare := func(key string) string {
		return strings.TrimSuffix(strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(key)), "s")
	}
	for field := range reflect.TypeFor[Config]().Fields() {
		switch key := field.Tag.Get("toml"); {
		case key == "" || bare(key) != bare(unknown[len(unknown)-1]):
		case len(unknown) > 1:
			return fmt.Sprintf("move %s above the first table", key)
		default:
			return fmt.Sprintf("write %q", key)
		}
	}
	return "remove it; the keys are the flags of `ralph run --help`, with _ for -"
}
