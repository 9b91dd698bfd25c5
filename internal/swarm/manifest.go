package swarm

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"ralph/internal/config"
	"ralph/internal/format/jsonedit"
	"ralph/internal/git"
	"ralph/internal/text"
)

const (
	defaultJobs   = 4
	maxGoals      = 64
	maxGoalBytes  = 64 << 10 // a goal is one argument of a command
	maxIterations = 1_000_000
)

// A Manifest is the owner's list of goals.
type Manifest struct {
	Jobs          int // goals at once
	MaxIterations int // of each run; 0 leaves it to the run
	PassEnv       []string
	Sessions      []Session
}

// A Session is one goal. Its ID is safe as a file's name and in a ref.
type Session struct{ ID, Goal string }

// Parse reads a manifest. An error names the file, the line and the cause.
func Parse(name string, data []byte) (Manifest, error) {
	doc, err := jsonedit.Parse(data)
	if syntax, ok := errors.AsType[*jsonedit.SyntaxError](err); ok {
		return Manifest{}, fmt.Errorf("%s:%d: %s", name, syntax.Line, syntax.Cause)
	} else if err != nil {
		return Manifest{}, err
	}
	r := reader{name: name, Manifest: Manifest{Jobs: defaultJobs}, lines: map[string]int{}}
	r.root(doc.Root())
	return r.Manifest, r.err
}

// A reader fills a Manifest, and keeps the first fault.
type reader struct {
	Manifest
	name  string
	lines map[string]int // of the ids, in lower case
	err   error
}

func (r *reader) failf(at jsonedit.Node, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s", r.name, at.Line(), fmt.Sprintf(format, args...))
	}
}

func (r *reader) root(root jsonedit.Node) {
	// Another version may have other keys, so its number is the first thing to tell of.
	for key, value := range root.Members() {
		if key == "version" && whole(value) != 1 {
			r.failf(value, "version %q is not known: write 1", text.OneLine(value.Text(), 20))
		}
	}
	for key, value := range root.Members() {
		switch {
		case key == "version", key == "$schema", value.Kind() == jsonedit.Null:
		case key == "jobs":
			r.Jobs = r.number(key, value, config.MaxJobs)
		case key == "max_iterations":
			r.MaxIterations = r.number(key, value, maxIterations)
		case key == "pass_env":
			for node := range value.Elements() {
				name := strings.TrimSpace(node.Text())
				if node.Kind() != jsonedit.String || name == "" || strings.ContainsAny(name, "= \x00") {
					r.failf(node, `"pass_env" takes the names of variables, such as "DATABASE_URL", and no values`)
				}
				r.PassEnv = append(r.PassEnv, name)
			}
		case key == "sessions":
			for session := range value.Elements() {
				r.session(session)
			}
		default:
			r.failf(value, "unknown key %q: the keys are version, jobs, max_iterations, pass_env and sessions", text.OneLine(key, 60))
		}
	}
	if len(r.Sessions) == 0 {
		r.failf(root, `there are no sessions: write {"version": 1, "sessions": [{"id": "api", "goal": "…"}]}`)
	}
}

// whole reads 4, 4.0 and "4" alike. Anything else is 0.
func whole(value jsonedit.Node) int {
	n, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(value.Text()), ".0"))
	return n
}

func (r *reader) number(key string, value jsonedit.Node, limit int) int {
	n := whole(value)
	if n < 1 || n > limit {
		r.failf(value, "%s is %q: give a number from 1 to %d", key, text.OneLine(value.Text(), 20), limit)
	}
	return n
}

func (r *reader) session(node jsonedit.Node) {
	if r.err != nil {
		return
	}
	var s Session
	for key, value := range node.Members() {
		switch key {
		case "id":
			s.ID = strings.TrimSpace(value.Text())
		case "goal":
			s.Goal = strings.TrimSpace(value.Text())
		default:
			r.failf(value, "unknown key %q: a session has an id and a goal", text.OneLine(key, 60))
		}
	}
	folded := strings.ToLower(s.ID) // some file systems ignore case
	switch first := r.lines[folded]; {
	case len(r.Sessions) == maxGoals:
		r.failf(node, "there are over %d goals: split the manifest", maxGoals)
	case s.ID == "":
		r.failf(node, `this session has no id: write it as {"id": "api", "goal": "…"}`)
	case !regexp.MustCompile(`^[a-zA-Z0-9][\w.-]{0,63}$`).MatchString(s.ID) || !git.ValidBranch(s.ID):
		r.failf(node, "the id %q cannot name a folder and a ref: use up to 64 letters, digits and inner dashes", text.OneLine(s.ID, 80))
	case first != 0:
		r.failf(node, "duplicate id %q, also on line %d: give each session its own", s.ID, first)
	case s.Goal == "":
		r.failf(node, "the goal of %s is empty: say what it is to do", s.ID)
	case strings.ContainsRune(s.Goal, 0):
		r.failf(node, "the goal of %s holds a NUL character: remove it", s.ID)
	case len(s.Goal) > maxGoalBytes:
		r.failf(node, "the goal of %s is over %d KiB: commit it as a document, and name that in the goal", s.ID, maxGoalBytes>>10)
	}
	r.lines[folded], r.Sessions = node.Line(), append(r.Sessions, s)
}
