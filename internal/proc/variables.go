package proc

import (
	"slices"
	"strings"
)

// Getenv returns a variable's value in env. Of several, the last counts.
func Getenv(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

// Setenv returns a copy of env with the NAME=value pairs set.
func Setenv(env []string, pairs ...string) []string {
	env = slices.Clone(env)
	for _, pair := range pairs {
		name := pair[:strings.IndexByte(pair, '=')+1]
		env = append(slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name) }), pair)
	}
	return env
}

// PrependPath returns a copy of env with dir first on PATH.
func PrependPath(env []string, dir string) []string {
	return Setenv(env, strings.TrimSuffix("PATH="+dir+":"+Getenv(env, "PATH"), ":"))
}
