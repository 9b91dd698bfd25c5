// Package mockmodel is a scripted model server, for tests that run real agent
// CLIs with no network and no login.
//
//	model := mockmodel.Start(t, mockmodel.Script(
//		mockmodel.Step{Shell: "echo hello >hello.txt"},
//		mockmodel.Step{Text: "Done.\n<promise>NEXT</promise>"}))
//	cli := model.CLI(t, "claude") // skips the test if it is not installed
//	// Start the agent, or ralph, with cli.Env and --model cli.Model.
//
// It speaks Anthropic Messages, OpenAI Responses, OpenAI chat completions and
// Gemini. Its errors imitate the vendors' and are not captures.
package mockmodel

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// Every answer reports these token counts.
const (
	InputTokens  = 100 // without the cached ones
	CachedTokens = 50
	OutputTokens = 20
)

// A Step answers one request.
type Step struct {
	Text  string `json:"text,omitempty"`  // may accompany Shell
	Shell string `json:"shell,omitempty"` // a command for the CLI's shell tool, offered or not
	Fault Fault  `json:"fault,omitempty"` // fail instead
	Hang  bool   `json:"hang,omitempty"`  // never answer
}

// A Request is one call of the model by an agent.
type Request struct {
	Index int      // from 0
	Model string   // the one asked for
	Tools []string // the names of those on offer
	Text  string   // every string in the request, a line each: prompts, history and tool output
}

// A Responder chooses the answer to a request. Calls never overlap.
type Responder func(Request) Step

// Script answers with each step in turn, and then with the last for ever.
func Script(steps ...Step) Responder {
	return func(r Request) Step { return steps[min(r.Index, len(steps)-1)] }
}

// A Server is a running model.
type Server struct {
	URL string

	respond  Responder
	closing  <-chan struct{}
	mu       sync.Mutex
	requests []Request
}

// Start serves on loopback until the test ends.
func Start(t testing.TB, respond Responder) *Server {
	s := &Server{respond: respond, closing: t.Context().Done()}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the requests so far. Side calls, such as for a title or a
// summary, are not among them: they offer no tools, and are answered "ok".
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	d, ok := dialectOf(r.URL.Path)
	data, err := io.ReadAll(r.Body)
	if !ok || err != nil {
		http.NotFound(w, r)
		return
	}
	body := gjson.ParseBytes(data)
	request := Request{
		Model: body.Get("model").Str,
		// Codex may declare its tools among the input.
		Tools: slices.Concat(toolNames(body.Get("tools")), toolNames(body.Get("input.#.tools|@flatten"))),
		Text:  strings.Join(allStrings(body), "\n"),
	}
	if _, path, ok := strings.Cut(r.URL.Path, "/models/"); ok {
		request.Model, _, _ = strings.Cut(path, ":")
	}
	switch step := s.step(&request); {
	case step.Hang:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	case step.Fault != "":
		d.fail(w, step.Fault)
	default:
		d.answer(w, newAnswer(request, step))
	}
}

func (s *Server) step(request *Request) Step {
	if len(request.Tools) == 0 {
		return Step{Text: "ok"}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	request.Index = len(s.requests)
	s.requests = append(s.requests, *request)
	return s.respond(*request)
}

// toolNames flattens the tool declarations of any dialect.
func toolNames(tools gjson.Result) (names []string) {
	for _, tool := range tools.Array() {
		if group := slices.Concat(toolNames(tool.Get("functionDeclarations")), toolNames(tool.Get("tools"))); len(group) > 0 {
			names = append(names, group...)
		} else if name := tool.Get("name").Str + tool.Get("function.name").Str; name != "" {
			names = append(names, name)
		}
	}
	return names
}

func allStrings(value gjson.Result) (all []string) {
	if value.Type == gjson.String {
		return []string{value.Str}
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(_, member gjson.Result) bool {
			all = append(all, allStrings(member)...)
			return true
		})
	}
	return all
}
