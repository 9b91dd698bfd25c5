package report

import (
	"context"
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"ralph/internal/git"
	"ralph/internal/journal"
	"ralph/internal/ui"
)

//go:embed issues.html
var issuesMarkup string

var issuesTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("issues").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(style) }, //nolint:gosec // our own file
	}).Parse(issuesMarkup))
})

// An issueSource returns the issues of a watch as they are now.
type issueSource func(context.Context) (*ui.Issues, error)

// ServeIssues is Serve for a watch: a page of its issues, each with a link to the report of its run.
// It has no controls, since a watch takes its orders from the tracker.
func ServeIssues(ctx context.Context, addr string, issues issueSource, ready func(url string)) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", issues.serve(writeIssues))
	mux.HandleFunc("GET /{number}", issues.serve(writeIssue))
	return listenAndServe(ctx, addr, mux, ready)
}

func (issues issueSource) serve(write func(http.ResponseWriter, *http.Request, *ui.Issues) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		all, err := issues(r.Context())
		if err == nil && all == nil {
			err = errors.New("the watch's files are gone")
		} else if err == nil {
			err = write(w, r, all)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	}
}

func writeIssues(w http.ResponseWriter, _ *http.Request, all *ui.Issues) error {
	tone, headline := all.Headline()
	return issuesTemplate().Execute(w, struct {
		*ui.Issues
		Tone     ui.Tone
		Headline string
	}{all, tone, headline})
}

func writeIssue(w http.ResponseWriter, r *http.Request, all *ui.Issues) error {
	i := slices.IndexFunc(all.Rows, func(row ui.Issue) bool { return strconv.Itoa(row.Number) == r.PathValue("number") && row.Run != "" })
	if i < 0 {
		http.Error(w, "that issue has no run here", http.StatusNotFound)
		return nil
	}
	repo, err := git.Open(r.Context(), all.Rows[i].Clone)
	if err != nil {
		return err
	}
	return errors.Join(HTML(r.Context(), w, journal.HomeIn(repo.GitDir), all.Rows[i].Run, repo), repo.Close())
}
