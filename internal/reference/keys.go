package main

import (
	"reflect"
	"strings"

	"github.com/spf13/pflag"

	"ralph/internal/config"
)

// A key is one setting of a config file.
type key struct{ Name, Type, Meaning string }

// keys lists the settings, each table followed by its members.
func keys(flags *pflag.FlagSet) (all []key) {
	for field := range reflect.TypeFor[config.Config]().Fields() {
		k := key{field.Tag.Get("toml"), typeName(field.Type), field.Tag.Get("doc")}
		if k.Name == "" {
			continue
		}
		if f := flags.Lookup(strings.ReplaceAll(k.Name, "_", "-")); f != nil {
			k.Meaning = "as `--" + f.Name + "`"
		}
		if _, ok := field.Tag.Lookup("owner"); ok {
			k.Meaning += "; never in a repository's file"
		}
		if field.Type.Kind() == reflect.Map {
			k.Name += ".NAME"
		}
		all = append(append(all, k), members(k.Name, field.Type)...)
	}
	return all
}

// members returns the keys of a table, or of each table in a list or a map.
func members(parent string, t reflect.Type) (all []key) {
	if t.Kind() == reflect.Map || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		if name := field.Tag.Get("toml"); name != "" {
			all = append(all, key{parent + "." + name, typeName(field.Type), field.Tag.Get("doc")})
		}
	}
	return all
}

func typeName(t reflect.Type) string {
	if t == reflect.TypeFor[config.Duration]() {
		return "duration"
	}
	return map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Float64: "number",
		reflect.Slice: "list", reflect.Struct: "table", reflect.Map: "table",
	}[t.Kind()]
}
