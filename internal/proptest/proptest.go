// Package proptest makes property tests repeatable.
package proptest

import (
	"flag"
	"strconv"
)

// Init gives rapid a fixed seed and a number of checks, and keeps it from writing files.
// Call it from TestMain. The command line can still ask for another seed, or more checks.
func Init(checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
