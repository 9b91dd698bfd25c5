package config

import (
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Flags is the layer of settings that comes from the command line.
type Flags struct {
	// Remote says that agents and gates run on other machines.
	Remote bool

	set    *pflag.FlagSet
	values *Config
}

// AddFlags defines on set the flags with these keys, or with none, all of them.
func AddFlags(set *pflag.FlagSet, only ...string) *Flags {
	f := &Flags{set: set, values: defaults()}
	set.SortFlags = false
	for field, value := range reflect.ValueOf(f.values).Elem().Fields() {
		key, help := field.Tag.Get("toml"), field.Tag.Get("help")
		if help == "" || len(only) > 0 && !slices.Contains(only, key) {
			continue
		}
		name, short := flagName(key), field.Tag.Get("short")
		help = strings.NewReplacer("[", "`", "]", "`").Replace(help)
		switch p := value.Addr().Interface().(type) {
		case *string:
			set.StringVarP(p, name, short, *p, help)
		case *List:
			set.StringArrayVarP((*[]string)(p), name, short, *p, help)
		case *Gates:
			set.VarP(p, name, short, help)
		case *bool:
			set.BoolVarP(p, name, short, *p, help)
		case *int:
			set.IntVarP(p, name, short, *p, help)
		case *float64:
			set.Float64VarP(p, name, short, *p, help)
		case *Duration:
			set.DurationVarP(&p.Duration, name, short, p.Duration, help)
		}
	}
	return f
}

func flagName(key string) string { return strings.ReplaceAll(key, "_", "-") }

func (f *Flags) has(key string) bool { return f.set.Changed(flagName(key)) }
