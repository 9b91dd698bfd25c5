package checkout_test

import (
	"os/exec"
	"testing"

	"ralph/internal/checkout"
	"ralph/internal/git/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestAMainLineOfAnyNameNeedsABranchOfTheRunsOwn(t *testing.T) {
	t.Parallel()
	const tools = `begin() { git init -q -b $1 $2; git -C ${2:-.} commit -q --allow-empty -m start; }
		clone() { begin $1 ../origin; shift; git -C ../origin branch topic; git clone -q "$@" ../origin .; }
		mkdir work; cd work; `
	for script, want := range map[string]bool{
		"begin develop":               true,
		"begin live":                  true,
		"begin live; git branch main": true,
		"begin live; git branch topic; rm -r .git/logs":                        true,
		"begin main; git switch -qc live; git branch -qD main":                 true,
		"clone main; git switch -qc develop":                                   true,
		"clone live":                                                           true,
		"clone live --origin upstream; git branch main; rm -r .git/logs":       true,
		"clone live; git remote set-head origin -d":                            true,
		"begin live; git switch -qc topic":                                     false,
		"begin trunk; git switch -qc topic; rm -r .git/logs":                   false,
		"begin ralph/plan":                                                     false,
		"clone live -b topic":                                                  false,
		"clone live; git remote set-head origin -d; git switch -qc topic live": false,
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			cmd := exec.Command("sh", "-ec", tools+script)
			cmd.Dir = t.TempDir()
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			c, err := checkout.Open(t.Context(), cmd.Dir+"/work", false, false)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close()
			if got, err := c.OnDefaultBranch(t.Context()); got != want || err != nil {
				t.Errorf("got %t and %v, want %t", got, err, want)
			}
		})
	}
}
