package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"ralph/internal/journal"
	"ralph/internal/ui"
	"ralph/internal/ui/report"
	"ralph/internal/usage"
	"ralph/internal/watch"
)

// watchedIssues returns what `ralph watch` last saw of the current folder's repository, or nil.
func watchedIssues(ctx context.Context) (*ui.Issues, error) {
	cwd, err := workingDir()
	if err != nil {
		return nil, err
	}
	return watch.Issues(ctx, cwd)
}

// statusWithIssues is `ralph status` where a watch has been: the latest run, if there is one, and then the issues.
func statusWithIssues(ctx context.Context, out io.Writer, issues *ui.Issues, asJSON bool) error {
	home, state, err := latestRun()
	hasRun := !errors.Is(err, journal.ErrNoRun)
	if hasRun && err == nil {
		err = noteMoved(ctx, state)
	}
	if hasRun && err != nil {
		return err
	}
	if !asJSON {
		if hasRun {
			ui.Status(out, home, state)
			fmt.Fprintln(out)
		}
		ui.PrintIssues(out, issues)
		return nil
	}
	all := map[string]any{"watch": issues}
	if hasRun {
		var run bytes.Buffer
		if err := errors.Join(ui.StatusJSON(&run, home, state), json.Unmarshal(run.Bytes(), &all)); err != nil {
			return err
		}
	}
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(all)
}

// showsIssues reports whether `ralph serve` is to show a watch, as it does where there is no run.
func showsIssues(ctx context.Context) bool {
	if _, _, err := latestRun(); !errors.Is(err, journal.ErrNoRun) {
		return false
	}
	issues, _ := watchedIssues(ctx) // the lack of a run is then the error
	return issues != nil
}

func serveIssues(ctx context.Context, out io.Writer, addr string) error {
	if issues, err := watchedIssues(ctx); err != nil {
		return err
	} else if issues == nil {
		return usage.Errorf("this repository has not been watched here: start `ralph watch`")
	}
	return report.ServeIssues(ctx, addr, watchedIssues, func(url string) { fmt.Fprintln(out, url) })
}
