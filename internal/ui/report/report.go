// Package report is a run as one web page: saved as a file that needs nothing
// else, or served live with the owner's controls.
package report

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"
	"time"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/text"
	"ralph/internal/ui"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// HTML writes a run's page, with no script and no request to anywhere. With a
// nil repo it has no diffs.
func HTML(ctx context.Context, w io.Writer, home journal.Home, run string, repo *git.Repo) error {
	p, err := newPage(ctx, home, run, repo, func(string) bool { return true })
	if err != nil {
		return err
	}
	return p.write(w)
}

func (p *page) write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := pageTemplate().Execute(out, p); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return out.Flush()
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"style":  func() template.CSS { return template.CSS(style) }, //nolint:gosec // our own file
		"script": func() template.JS { return template.JS(script) },  //nolint:gosec // our own file
		"policy": policy,
		"plain":  text.Plain,
		"few":    text.Few,
		"clock":  func(t time.Time) string { return t.Local().Format(time.TimeOnly) },
		"since":  func(t time.Time) string { return ui.Duration(time.Since(t).Truncate(time.Second)) },
	}).Parse(markup))
})

// policy returns the Content-Security-Policy. It allows only the page's own style, script and server, as a second
// defence after the template's escaping.
func policy() string {
	hash := func(s string) string {
		sum := sha256.Sum256([]byte(s))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; connect-src 'self'; " +
		"style-src " + hash(style) + "; script-src " + hash(script)
}
