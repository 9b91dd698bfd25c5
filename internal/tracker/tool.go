package tracker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/textproto"
	"os"
	"slices"
	"strings"
	"time"

	"ralph/internal/proc"
	"ralph/internal/text"
)

// A tool is gh or glab, which holds the login. Only its api command is used: the others guess the repository, and
// differ between versions.
type tool struct {
	program, host string
	env           []string
	timeout       time.Duration
	advice        string // on how to log in
}

func newTool(repo Repo, timeout time.Duration) (*tool, error) {
	s := services[repo.Kind]
	t := &tool{program: s.program, host: repo.Server.Hostname(), env: os.Environ(), timeout: timeout}
	t.advice = fmt.Sprintf("run `%s auth login`, or set %s", t.program, s.tokens[0])
	// A token in a variable names no host, so the tool would send it to any.
	if named := s.named(); t.host != s.public && (named == nil || named.Hostname() != t.host) {
		t.advice += fmt.Sprintf(" and %s=%s", s.hosts[0], t.host)
		t.env = slices.DeleteFunc(t.env, func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return slices.Contains(s.tokens, name)
		})
	}
	t.env = append(t.env, "NO_COLOR=1", "CLICOLOR_FORCE=0", "GH_FORCE_TTY=")
	if !proc.Installed(t.program) {
		return t, fmt.Errorf("%s is not on PATH: install it, and run `%[1]s auth login`", t.program)
	}
	return t, nil
}

// run makes one request, with in as its JSON body unless that is nil. It writes the response's headers and body to out.
func (t *tool) run(ctx context.Context, method, path string, in any, out io.Writer) error {
	c := proc.Command{Argv: []string{t.program, "api", "--hostname", t.host, "--include", "--method", method, path}, Dir: "/", Env: t.env, Stdout: out}
	if in != nil {
		data, err := json.Marshal(in)
		if err != nil {
			return fmt.Errorf("encode a request: %w", err)
		}
		c.Argv, c.Stdin = append(c.Argv, "--header", "Content-Type: application/json", "--input", "-"), bytes.NewReader(data)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, t.timeout, Late(t.timeout))
	defer cancel()
	return proc.Run(ctx, c)
}

// call makes one request, and decodes the answer into out unless that is nil.
func (t *tool) call(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	var printed bytes.Buffer
	runErr := t.run(ctx, method, path, in, &printed)
	status, header, body := readAnswer(&printed)
	exit, exited := errors.AsType[*proc.ExitError](runErr)
	const ghNeedsLogin, glabNeedsLogin = 4, "Unauthenticated"
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status == http.StatusUnauthorized, exited && (exit.Code == ghNeedsLogin || strings.Contains(exit.Stderr, glabNeedsLogin)):
		return nil, &Error{Host: t.host, Status: http.StatusUnauthorized, Message: t.program + " has no valid login: " + t.advice}
	case status >= http.StatusMultipleChoices:
		return nil, refusal(t.host, status, header, body)
	case runErr != nil:
		return nil, &Error{Host: t.host, Message: text.OneLine(runErr.Error(), 300)}
	case out == nil:
		return header, nil
	}
	// glab may print more after the answer.
	if err := json.NewDecoder(bytes.NewReader(body)).Decode(out); err != nil {
		return nil, fmt.Errorf("read what %s gave for %s: %w", t.program, path, err)
	}
	return header, nil
}

// readAnswer parses the HTTP response that the tool printed. The status is 0 if there are no headers.
func readAnswer(printed io.Reader) (status int, header http.Header, body []byte) {
	r := textproto.NewReader(bufio.NewReader(printed))
	line, _ := r.ReadLine()
	var protocol string
	if _, err := fmt.Sscanf(line, "HTTP/%s %d", &protocol, &status); err != nil {
		return 0, nil, nil
	}
	fields, _ := r.ReadMIMEHeader() // those before a fault are enough
	body, _ = io.ReadAll(r.R)       // from memory
	return status, http.Header(fields), body
}

func (t *tool) get(ctx context.Context, path string, out any) error {
	_, err := t.call(ctx, http.MethodGet, path, nil, out)
	return err
}

func (t *tool) send(ctx context.Context, method, path string, in, out any) error {
	_, err := t.call(ctx, method, path, in, out)
	return err
}

// log returns the end of a log of any size, or "" if the server refuses it.
func (t *tool) log(ctx context.Context, path string) (string, error) {
	end := logTail()
	if err := t.run(ctx, http.MethodGet, path, nil, end); err != nil {
		return "", context.Cause(ctx)
	}
	log := end.String()
	if status, _, body := readAnswer(strings.NewReader(log)); status != 0 {
		log = string(body)
	}
	return text.Tail(log, logLimit), nil
}

// nextPage captures the query of the next page. Nothing else of a server's link is followed.
var nextPage = text.Pattern(`<[^>?]*\?([^>]*)>;\s*rel="next"`)

// pages passes each page of a list to add, and returns the server's time at the first page.
func pages[Page any](ctx context.Context, t *tool, path, query string, add func(Page)) (asked time.Time, err error) {
	seen := map[string]bool{}
	for query = strings.TrimPrefix(query+"&per_page=100", "&"); !seen[query]; {
		var page Page
		header, err := t.call(ctx, http.MethodGet, path+"?"+query, nil, &page)
		if err != nil {
			return asked, err
		}
		if add(page); len(seen) == 0 {
			asked = serverTime(header)
		}
		seen[query] = true
		if m := nextPage().FindStringSubmatch(header.Get("Link")); m != nil {
			query = m[1]
		}
	}
	return asked, nil
}

// list returns all of a list whose pages are arrays.
func list[T any](ctx context.Context, t *tool, path, query string) (all []T, err error) {
	_, err = pages(ctx, t, path, query, func(page []T) { all = append(all, page...) })
	return all, err
}

// logLimit is how much of a log's end is kept.
const logLimit = 64 << 10

// logTail returns a writer that keeps more than logLimit, so that text.Tail can mark the cut.
func logTail() *text.TailWriter { return &text.TailWriter{Limit: 2 * logLimit} }
