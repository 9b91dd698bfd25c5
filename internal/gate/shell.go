package gate

import (
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// virtualRoot stands for the repository's root where a script asks for an absolute path.
const virtualRoot = "/\x01root"

const wordLimit = 1000

// resolve returns the path in the repository that name has, seen from dir.
func resolve(dir, name string) (string, bool) {
	if !path.IsAbs(name) {
		name = path.Join(virtualRoot, dir, name)
	}
	rest, ok := strings.CutPrefix(path.Clean(name)+"/", virtualRoot+"/")
	return path.Clean(rest), ok
}

// A shell reads a script as if it took every branch, and runs nothing.
type shell struct {
	*trace
	dir, previous string
	vars          map[string]string
	args          []string
}

func (t *trace) shell(dir string) *shell {
	return &shell{trace: t, dir: dir, previous: dir, vars: map[string]string{}}
}

func (s *shell) child() *shell {
	child := *s
	child.vars = maps.Clone(s.vars)
	return &child
}

func (s *shell) params(args []string) {
	s.args = args
	for i := range 9 {
		s.vars[strconv.Itoa(i+1)] = arg(args, i)
	}
}

func (s *shell) source(script string) {
	s.texts = append(s.texts, script)
	// The statements before a syntax error still run.
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(script)) {
		if err != nil {
			return
		}
		s.walk(stmt, false)
	}
}

// walk follows the commands in node; captured says that the script examines their output.
func (s *shell) walk(node syntax.Node, captured bool) {
	syntax.Walk(node, func(node syntax.Node) bool {
		if s.steps++; s.steps > stepLimit {
			return false
		}
		switch n := node.(type) {
		case *syntax.Stmt:
			if captured || n.Cmd == nil || !slices.ContainsFunc(n.Redirs, keepsOutput) {
				return true
			}
			s.walk(n.Cmd, true)
		case *syntax.Subshell:
			s.child().walk(&syntax.Block{Stmts: n.Stmts}, captured)
		case *syntax.CmdSubst:
			s.child().walk(&syntax.Block{Stmts: n.Stmts}, true)
		case *syntax.BinaryCmd:
			if n.Op != syntax.Pipe && n.Op != syntax.PipeAll {
				return true
			}
			s.child().walk(n.X, captured || !among(arg(s.words(n.Y), 0), "tee tail head cat"))
			s.child().walk(n.Y, captured)
		case *syntax.ForClause:
			s.loop(n, captured)
		case *syntax.Assign:
			if n.Name != nil && n.Value != nil {
				value, _ := expand.Literal(s.config(), n.Value) // what cannot be known is empty
				s.vars[n.Name.Value] = value[:min(len(value), lineLimit)]
			}
			return true
		case *syntax.CallExpr:
			for _, assign := range n.Assigns {
				s.walk(assign, captured)
			}
			for _, word := range n.Args {
				s.walk(word, captured)
			}
			s.exec(s.fields(n.Args), captured)
		default:
			return true
		}
		return false
	})
}

// keepsOutput reports whether standard output goes to a file that is no mere log.
func keepsOutput(r *syntax.Redirect) bool {
	target := r.Word.Lit()
	return r.Op == syntax.RdrOut && r.N == nil && !strings.HasPrefix(target, "/dev/") && !strings.HasSuffix(target, ".log")
}

func (s *shell) loop(n *syntax.ForClause, captured bool) {
	body := &syntax.Block{Stmts: n.Do}
	iter, ok := n.Loop.(*syntax.WordIter)
	if !ok || len(s.fields(iter.Items)) == 0 {
		s.walk(body, captured)
		return
	}
	for _, item := range s.fields(iter.Items) {
		s.vars[iter.Name.Value] = item
		s.walk(body, captured)
	}
}

// words returns the words of a simple command, and nil for any other.
func (s *shell) words(stmt *syntax.Stmt) []string {
	if simple, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return s.fields(simple.Args)
	}
	return nil
}

func (s *shell) fields(words []*syntax.Word) []string {
	var fields []string
	for field, err := range expand.FieldsSeq(s.config(), words...) {
		if err != nil || len(fields) == wordLimit {
			break
		}
		fields = append(fields, field)
	}
	s.steps += len(fields)
	return fields
}

func (s *shell) config() *expand.Config {
	return &expand.Config{
		Env:       s,
		CmdSubst:  s.substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "/dev/fd/63", nil },
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			if name, ok := resolve(s.dir, dir); ok {
				return fs.ReadDir(s.fsys, name)
			}
			return nil, fs.ErrNotExist
		},
	}
}

// Get returns a variable for the expansion of words.
func (s *shell) Get(name string) expand.Variable {
	value, set := s.vars[name]
	switch name {
	case "@", "*":
		return expand.Variable{Set: true, Kind: expand.Indexed, List: s.args}
	case "PWD":
		value, set = path.Join(virtualRoot, s.dir), true
	}
	if !set {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

// Each completes expand.Environ; no script finds its files by listing variables.
func (s *shell) Each(func(string, expand.Variable) bool) {}

// substitute answers the commands with which scripts find their own folder.
func (s *shell) substitute(w io.Writer, subst *syntax.CmdSubst) error {
	inner, answer := s.child(), ""
	syntax.Walk(&syntax.Block{Stmts: subst.Stmts}, func(node syntax.Node) bool {
		simple, ok := node.(*syntax.CallExpr)
		if !ok {
			return true
		}
		args := inner.fields(simple.Args)
		switch last := arg(args, max(0, len(args)-1)); arg(args, 0) {
		case "cd":
			inner.exec(args, false)
		case "pwd":
			answer = inner.Get("PWD").Str
		case "dirname":
			answer = path.Dir(last)
		case "realpath", "readlink":
			answer = last
		case "git":
			if last == "--show-toplevel" {
				answer = virtualRoot
			}
		}
		return false
	})
	_, err := io.WriteString(w, answer)
	return err
}
