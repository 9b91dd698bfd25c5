package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"ralph/internal/cli"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	want, err := manual(false)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../../docs/reference.md"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("docs/reference.md is out of date (%v): run `go generate ./...`", err)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	root := cli.Root()
	cli.Finish(root)
	for _, cmd := range commandsOf(root) {
		if cmd.Short == "" || cmd.Example == "" && !cmd.HasSubCommands() {
			t.Errorf("%s needs a summary and an example", cmd.CommandPath())
		}
	}
}

func TestEveryKeyIsExplained(t *testing.T) {
	run, _, err := cli.Root().Find([]string{"run"})
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range keys(run.Flags()) {
		if k.Type == "" || k.Meaning == "" || strings.HasPrefix(k.Meaning, ";") {
			t.Errorf("%+v needs a doc tag, and a type that typeName knows", k)
		}
	}
}
