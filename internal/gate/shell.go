package gate

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

// A call is one simple command of a shell script. Quotes are removed from its words. A variable appears as $NAME, and
// any other substitution as $V.
type call struct {
	words    []string // for a loop: "for" and its list
	values   []string // the values that it assigns to variables
	dir      string   // its folder after the preceding cd commands, relative to where the script starts
	examined bool     // another command reads its output, or it runs in the background
	kept     bool     // its output goes to a file
	fed      bool     // it reads another command's output
}

// A shellScript is the calls of a script in the order in which they would start, whatever branch they are in.
type shellScript struct {
	calls     []call
	functions []string
	parsed    bool // if false, the text was not valid shell, and was only split at its operators
}

var (
	shells      = ecosystem.Names{"sh", "bash", "dash", "zsh", "ksh", "source", "."}
	operators   = text.Pattern("(?m)^\\s*#.*|[;&|()`\n]+")
	keywords    = ecosystem.Names{"if", "then", "else", "elif", "fi", "do", "done", "while", "until", "!", "{", "}"}
	escaped     = text.Pattern(`\\(["'$ ])`)
	unquoter    = strings.NewReplacer(`"`, "", "'", "")
	runsOperand = ecosystem.Names{"-*c"} // a shell's flags
)

// readShell reads a script, and evaluates nothing.
func readShell(source string) *shellScript {
	s := &shellScript{}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if s.parsed = err == nil; s.parsed {
		s.walk(file, place{}, new(string))
		return s
	}
	dir := ""
	for _, command := range operators().Split(joined(source), -1) {
		var c call
		for _, word := range strings.Fields(unquoter.Replace(command)) {
			if _, value, assigns := strings.Cut(word, "="); c.words == nil && assigns {
				c.values = append(c.values, value)
			} else if c.words != nil || !keywords.Match(word) {
				c.words = append(c.words, word)
			}
		}
		s.add(c, &dir)
	}
	return s
}

// A place is the context of a statement.
type place struct {
	captured bool // in a substitution
	read     bool // before a pipe; that counts only for a simple command, since a group may hold checks of its own
	fed      bool // after a pipe
}

// walk adds the calls below root. They run in dir, which a cd moves.
func (s *shellScript) walk(root syntax.Node, in place, dir *string) {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == root {
			return true
		}
		switch n := node.(type) {
		case *syntax.Stmt:
			s.statement(n, in, dir)
		case *syntax.CmdSubst, *syntax.ProcSubst:
			s.walk(n, place{captured: true}, new(*dir))
		case *syntax.Subshell:
			s.walk(n, in, new(*dir))
		case *syntax.FuncDecl:
			if n.Name != nil {
				s.functions = append(s.functions, n.Name.Value)
			}
			return true
		case *syntax.WordIter:
			s.add(call{words: append([]string{"for"}, plainWords(n.Items...)...)}, dir)
			return true
		default:
			return true
		}
		return false
	})
}

func (s *shellScript) statement(stmt *syntax.Stmt, in place, dir *string) {
	if pipe, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll) {
		s.pipeline(pipe, in, dir)
		return
	}
	s.walk(stmt, place{captured: in.captured}, dir) // what it computes runs first
	c := call{examined: in.captured || in.read || stmt.Background, fed: in.fed}
	switch command := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		c.words, c.values = plainWords(command.Args...), assigned(command.Assigns)
	case *syntax.DeclClause:
		c.values = assigned(command.Args)
	}
	for _, r := range stmt.Redirs {
		switch target := plainWords(r.Word)[0]; {
		case r.Op == syntax.RdrOut || r.Op == syntax.AppOut:
			c.kept = c.kept || (r.N == nil || r.N.Value == "1") && !path.IsAbs(target)
		case len(c.words) == 0 || !shells.Match(c.words[0]):
		case r.Op == syntax.RdrIn:
			c.words = append(c.words, target)
		case r.Hdoc != nil:
			c.words = append(c.words, "-c", plainWords(r.Hdoc)[0])
		}
	}
	s.add(c, dir)
}

func (s *shellScript) pipeline(pipe *syntax.BinaryCmd, in place, dir *string) {
	from, to := wordsOf(pipe.X), wordsOf(pipe.Y)
	if len(from) == 2 && from[0] == "cat" && len(to) > 0 && shells.Match(to[0]) {
		s.add(call{words: []string{to[0], from[1]}, examined: in.captured}, dir)
		return
	}
	read := len(to) == 0 || to[0] != "tee"
	s.statement(pipe.X, place{in.captured, read, in.fed}, dir)
	s.statement(pipe.Y, place{in.captured, in.read, true}, dir)
}

func (s *shellScript) add(c call, dir *string) {
	if len(c.words) == 2 && c.words[0] == "cd" && !strings.Contains(c.words[1], "$") {
		*dir = path.Join(*dir, c.words[1])
	}
	if c.dir = *dir; len(c.words)+len(c.values) > 0 {
		s.calls = append(s.calls, c)
	}
}

func wordsOf(stmt *syntax.Stmt) []string {
	if command, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return plainWords(command.Args...)
	}
	return nil
}

func assigned(assigns []*syntax.Assign) (values []string) {
	for _, a := range assigns {
		if a.Value != nil {
			values = append(values, strings.Fields(plainText(a.Value.Parts))...)
		} else if a.Array != nil {
			for _, element := range a.Array.Elems {
				values = append(values, plainWords(element.Value)...)
			}
		}
	}
	return values
}

func plainWords(words ...*syntax.Word) (plain []string) {
	for _, word := range words {
		if word != nil {
			plain = append(plain, plainText(word.Parts))
		}
	}
	return plain
}

func plainText(parts []syntax.WordPart) (plain string) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			plain += escaped().ReplaceAllString(p.Value, "$1")
		case *syntax.SglQuoted:
			plain += p.Value
		case *syntax.DblQuoted:
			plain += plainText(p.Parts)
		case *syntax.ParamExp:
			if plain += "$"; p.Param != nil {
				plain += p.Param.Value
			}
		default:
			plain += "$V"
		}
	}
	return plain
}

// inlineScript returns the text that a shell is given with -c.
func inlineScript(args []string) (script string, ok bool) {
	if i := slices.IndexFunc(args, runsOperand.Match); i > 0 && i+1 < len(args) && shells.Match(path.Base(args[0])) {
		return args[i+1], true
	}
	return "", false
}

var shellLine = text.Pattern(`^#!.*\b(ba|da|z|k)?sh\b`)

func isShellScript(file, source string) bool {
	return shellLine().MatchString(source) || !strings.HasPrefix(source, "#!") && !strings.Contains(source, "\x00") &&
		ecosystem.Names{"", ".sh", ".bash"}.Match(path.Ext(file))
}

var computedPath = text.Pattern(`^.*\$\w+/`)

// withoutComputedStart returns what is known of a path such as $ROOT/ci/check.sh.
func withoutComputedStart(word string) string { return computedPath().ReplaceAllString(word, "") }
