package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"ralph/internal/git"
	"ralph/internal/text"
)

// File is the name of a project's settings.
const File = "ralph.toml"

// UserDir returns the folder of the user's own config.toml and prompts.
func UserDir() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "ralph")
}

// Load reads the layers for a workdir: the user's config, ralph.toml at the
// repository's root and then in the workdir, and flags, which may be nil.
func Load(workdir string, flags *Flags) (*Config, error) {
	c := defaults()
	if err := c.layFile(filepath.Join(UserDir(), "config.toml"), true); err != nil {
		return nil, err
	}
	dirs := []string{workdir}
	if root, _, ok := git.Locate(workdir); ok && root != workdir {
		dirs = []string{root, workdir}
	}
	for _, dir := range dirs {
		if err := c.layFile(filepath.Join(dir, File), false); err != nil {
			return nil, err
		}
	}
	if flags != nil {
		if err := c.lay(flags.values, flags.has); err != nil {
			return nil, err
		}
		c.gateFlags, c.remote = flags.has("gate"), flags.Remote
	}
	return c, c.check()
}

// layFile lays a settings file over c, if it exists. Only a file that is the owner's own
// may set the keys with the tag "owner".
func (c *Config) layFile(name string, owners bool) error {
	file, err := text.ReadFile(name)
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	layer, keys := &Config{}, map[string]any{}
	err = toml.NewDecoder(bytes.NewReader(file.Text)).DisallowUnknownFields().Decode(layer)
	if err = cmp.Or(err, toml.Unmarshal(file.Text, &keys)); err != nil {
		return explain(name, err)
	}
	given := map[string]any{}
	for key, value := range keys {
		given[strings.ToLower(key)] = value // as the decoder reads it
	}
	has := func(key string) bool { return given[key] != nil }
	if !areGates(given["gate"]) {
		return fmt.Errorf("%s: gate must be %s", name, gateShapes)
	}
	for field := range reflect.TypeFor[Config]().Fields() {
		if _, guarded := field.Tag.Lookup("owner"); guarded && !owners && has(field.Tag.Get("toml")) {
			key := field.Tag.Get("toml")
			return fmt.Errorf("%s: %s is the owner's alone, and a repository may not set it: pass --%s, or move it to %s",
				name, key, flagName(key), filepath.Join(UserDir(), "config.toml"))
		}
	}
	if err := c.lay(layer, has); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// lay copies into c each key of layer for which has is true. A layer that names gates
// clears no_gates, and one that names another agent clears model, effort and last_attempt.
func (c *Config) lay(layer *Config, has func(key string) bool) error {
	switch {
	case layer.Agent != "" && layer.AgentCmd != "":
		return errors.New("both agent and agent-cmd are given: keep one")
	case layer.NoGates && len(layer.Gate) > 0:
		return errors.New("both gate and no-gates are given: keep one")
	}
	if chosen := c.Agent + c.AgentCmd; (has("agent") || has("agent_cmd")) && chosen != "" && chosen != layer.Agent+layer.AgentCmd {
		c.Agent, c.AgentCmd, c.Model, c.Effort, c.LastAttempt = "", "", "", "", Agent{}
	}
	if has("gate") {
		c.NoGates = false
	}
	for field, value := range reflect.ValueOf(c).Elem().Fields() {
		if key := field.Tag.Get("toml"); key != "" && has(key) {
			value.Set(reflect.ValueOf(layer).Elem().FieldByIndex(field.Index))
			c.given[key] = true
		}
	}
	return nil
}
