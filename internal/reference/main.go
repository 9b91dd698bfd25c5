// Command reference writes the reference manual from the code: as Markdown, or
// with -man as a man page. It is no part of ralph.
package main

//go:generate go run . ../../docs/reference.md

import (
	_ "embed"
	"flag"
	"log"
	"os"
	"regexp"
	"strings"
	"text/template"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ralph/internal/cli"
)

//go:embed manual.md.tmpl
var layout string

func main() {
	man := flag.Bool("man", false, "write a man page")
	if flag.Parse(); flag.NArg() != 1 {
		log.Fatal("usage: reference [-man] FILE")
	}
	page, err := manual(*man)
	if err == nil {
		err = os.WriteFile(flag.Arg(0), page, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func manual(man bool) ([]byte, error) {
	root := cli.Root()
	cli.Finish(root)
	run, _, err := root.Find([]string{"run"})
	if err != nil {
		return nil, err
	}
	var page strings.Builder
	funcs := template.FuncMap{"prose": prose, "flags": func(cmd *cobra.Command) string { return flagsOf(cmd, run) }}
	err = template.Must(template.New("").Funcs(funcs).Parse(layout)).Execute(&page, struct {
		Man      bool
		Root     *cobra.Command
		Commands []*cobra.Command
		Keys     []key
		Exits    []cli.ExitCode
	}{man, root, commandsOf(root), keys(run.Flags()), cli.ExitCodes()})
	if man {
		return md2man.Render([]byte(page.String())), err
	}
	return []byte(page.String()), err
}

// commandsOf returns the commands below parent, with completion's shells as one.
func commandsOf(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		if all = append(all, cmd); cmd.Name() != "completion" {
			all = append(all, commandsOf(cmd)...)
		}
	}
	return all
}

// flagsOf lists a command's flags as its help does. Flags that it shares with run are only named.
func flagsOf(cmd, run *cobra.Command) string {
	own, shared := pflag.NewFlagSet("", pflag.ContinueOnError), []string{}
	own.SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if same := run.Flags().Lookup(f.Name); cmd != run && same != nil && same.Usage == f.Usage {
			shared = append(shared, "`--"+f.Name+"`")
		} else {
			own.AddFlag(f)
		}
	})
	var list string
	if own.HasAvailableFlags() {
		list = "\n```\n" + own.FlagUsagesWrapped(90) + "```\n"
	}
	if len(shared) > 0 {
		list += "\nAs for `run`: " + strings.Join(shared, ", ") + ".\n"
	}
	return list
}

// prose turns help text into Markdown: indented lines are code, and nothing is HTML.
func prose(help string) string {
	code := regexp.MustCompile("(?m)^  .*|`[^`]*`|<")
	return code.ReplaceAllStringFunc(strings.TrimSpace(help), func(s string) string {
		return map[byte]string{' ': "  ", '<': `\`}[s[0]] + s
	})
}
