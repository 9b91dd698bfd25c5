package cli

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"ralph/internal/config"
	"ralph/internal/format"
	"ralph/internal/format/prd"
	"ralph/internal/gate"
	"ralph/internal/plan"
	"ralph/internal/text"
)

//go:embed starter
var starter embed.FS

const starterPlan = "plans/prd.json"

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write ralph.toml with the detected gates, and a plan to start from",
		Long: `Write ralph.toml with the gates that were detected, and in plans/ a prd.json to edit,
progress.txt and ralph-prompt.md. It overwrites nothing, and a project that has a plan
elsewhere gets only ralph.toml.`,
		Example: "  ralph init",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return initialize(cmd.OutOrStdout()) },
	}
}

func initialize(out io.Writer) error {
	cwd, err := workingDir()
	if err != nil {
		return err
	}
	gates, err := gate.Detect(gate.OnDisk(cwd))
	if err != nil {
		return err
	}
	settings, err := starterSettings(gates)
	if err != nil {
		return err
	}
	wrote, err := createFile(out, config.File, settings)
	if err != nil {
		return err
	}
	if wrote && len(gates) == 0 {
		fmt.Fprintln(out, "       no gate was detected: set gate there, unless the project is yet to be written")
	} else if wrote {
		for _, g := range gates {
			fmt.Fprintf(out, "       gate %s: %s\n", g.Name, text.OneLine(g.Command, 200))
		}
	}

	if hasOtherPlan(cwd) {
		fmt.Fprintln(out, "\nThere is a plan here already. Next: `ralph check`, then `ralph run`.")
		return nil
	}
	for _, name := range []string{path.Base(starterPlan), "progress.txt", prd.Prompt} {
		content, _ := starter.ReadFile("starter/" + name) // embedded, so it is there
		if _, err := createFile(out, path.Join(path.Dir(starterPlan), name), content); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\nNext: put your stories in %s, then `ralph check` and `ralph run`.\n", starterPlan)
	return nil
}

// hasOtherPlan reports whether the starter plan, which is found first, would hide one.
func hasOtherPlan(dir string) bool {
	src, err := format.Find(dir, "")
	return !errors.Is(err, format.ErrNoPlan) && (err != nil || src.Plan.Path != starterPlan)
}

// createFile writes a file unless something has that name, and says which it was.
func createFile(out io.Writer, name string, content []byte) (wrote bool, err error) {
	if err := os.MkdirAll(path.Dir(name), 0o777); err != nil {
		return false, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		fmt.Fprintln(out, "kept  ", name)
		return false, nil
	} else if err != nil {
		return false, err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		fmt.Fprintln(out, "wrote ", name)
	}
	return err == nil, err
}

func starterSettings(gates []plan.Gate) ([]byte, error) {
	var settings bytes.Buffer
	form := template.New(config.File).Funcs(template.FuncMap{"quote": quoteTOML})
	err := template.Must(form.ParseFS(starter, "starter/"+config.File)).Execute(&settings, gates)
	return settings.Bytes(), err
}

// quoteTOML relies on JSON's escapes being TOML's too. Only DEL needs one more.
func quoteTOML(s string) (string, error) {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(s)
	return strings.ReplaceAll(strings.TrimSpace(quoted.String()), "\x7f", `\u007f`), err
}
