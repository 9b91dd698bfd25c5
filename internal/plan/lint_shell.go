package plan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// Unsound returns why a command is no fit gate, and the fix, or "". The reason
// reads on from the command: "never exits …".
func Unsound(command string) string {
	return unsound(ParseShell(command))
}

func unsound(file *syntax.File, err error) string {
	if err != nil {
		return fmt.Sprintf("is not a valid shell command (%v): correct it", err)
	}
	var s script
	syntax.Walk(file, s.survey)
	s.sequence(file.Stmts)
	syntax.Walk(file, s.judge)
	if n := len(file.Stmts); n > 0 && file.Stmts[n-1].Background {
		return "runs in the background, which masks its failure: remove the `&`"
	}
	return s.reason
}

func checksNothing(file *syntax.File) bool {
	return !slices.ContainsFunc(file.Stmts, func(stmt *syntax.Stmt) bool { return !cannotFail(stmt) })
}

var shellParsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// ParseShell reads a command as bash would. A plan may hold thousands, so parsers are used again.
func ParseShell(command string) (*syntax.File, error) {
	parser := shellParsers.Get().(*syntax.Parser)
	defer shellParsers.Put(parser)
	return parser.Parse(strings.NewReader(command), "")
}

// A script is a command being judged.
type script struct {
	errexit, pipefail bool
	ownVerdict        bool // it reads an exit status, or fails by an exit of its own
	reason            string
}

func (s *script) faultf(format string, args ...any) {
	s.reason = cmp.Or(s.reason, fmt.Sprintf(format, args...))
}

// survey notes how the script deals with failure.
func (s *script) survey(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.ParamExp:
		s.ownVerdict = s.ownVerdict || node.Param != nil && slices.Contains([]string{"?", "PIPESTATUS"}, node.Param.Value)
	case *syntax.Stmt:
		args := argv(node)
		s.ownVerdict = s.ownVerdict || program(node) == "exit" && !cannotFail(node)
		if program(node) == "set" {
			s.errexit = s.errexit || slices.Contains(args, "errexit") || hasShortFlag(args, 'e')
			s.pipefail = s.pipefail || slices.Contains(args, "pipefail")
		}
	}
	return true
}

// judge looks at each part of the script whose exit status may count.
func (s *script) judge(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.FuncDecl:
		return false
	case *syntax.Subshell:
		s.sequence(node.Stmts)
	case *syntax.Block:
		s.sequence(node.Stmts)
	case *syntax.Stmt:
		if node.Background {
			return false // a smoke test starts its server so
		}
		s.call(argv(node))
	case *syntax.BinaryCmd:
		switch isPipe := node.Op == syntax.Pipe || node.Op == syntax.PipeAll; {
		case node.Op == syntax.OrStmt && cannotFail(node.Y) && isCheck(node.X):
			s.faultf("masks a failure with `|| %s`: remove that, so that the gate can fail", cmp.Or(program(node.Y), "…"))
		case isPipe && !s.pipefail && !s.ownVerdict && slices.Contains(filters, program(node.Y)) && isCheck(node.X):
			s.faultf("masks a failure behind `| %s`: remove the pipe, or start with `set -o pipefail;`", program(node.Y))
		}
	}
	return true
}

// sequence judges commands that run whatever came of the one before.
func (s *script) sequence(stmts []*syntax.Stmt) {
	if len(stmts) > 1 && !s.errexit && !s.ownVerdict && slices.ContainsFunc(stmts[:len(stmts)-1], isCheck) {
		s.faultf("masks a failure, since only its last command counts: join the commands with `&&`")
	}
}

// call judges one simple command, and the script that it hands to `sh -c`.
func (s *script) call(args []string) {
	if len(args) > 2 && slices.Contains([]string{"sh", "bash", "zsh"}, args[0]) && hasShortFlag(args[1:2], 'c') {
		inner := args[2]
		if hasShortFlag(args[1:2], 'e') {
			inner = "set -e; " + inner
		}
		s.reason = cmp.Or(s.reason, Unsound(inner))
	}
	if slices.Contains(args, "--exit-zero") {
		s.faultf("masks a failure with `--exit-zero`: remove that, so that the gate can fail")
	}
	if neverExits(args) {
		s.faultf("starts a server or a watcher, which never exits: use a command that ends, or a script that starts, probes and stops it")
	}
}

// filters end a pipe with success, whatever came before.
var filters = []string{"tee", "tail", "head", "cat", "sed", "sort", "uniq", "wc", "tr", "cut", "true", ":"}

// chores prepare or tidy up, and their failure is not the gate's verdict.
var chores = []string{
	"", ":", "true", "false", "exit", "echo", "printf", "set", "cd", "pushd", "popd", ".", "source", "export", "unset", "trap",
	"ulimit", "umask", "rm", "rmdir", "mkdir", "cp", "mv", "ln", "chmod", "touch", "cat", "sleep", "kill", "pkill", "wait",
}

// isCheck reports whether the statement's failure would say something about the code.
func isCheck(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.OrStmt {
			return isCheck(cmd.Y)
		}
		fails := slices.Contains([]string{"exit", "false"}, program(cmd.Y)) // grep -q TODO x && exit 1
		return !fails && (isCheck(cmd.X) || isCheck(cmd.Y))
	case *syntax.Subshell:
		return slices.ContainsFunc(cmd.Stmts, isCheck)
	case *syntax.Block:
		return slices.ContainsFunc(cmd.Stmts, isCheck)
	case *syntax.TestClause:
		return true
	}
	args := argv(stmt)
	tearsDown := program(stmt) == "docker" && slices.ContainsFunc(args, func(arg string) bool { return arg == "rm" || arg == "stop" || arg == "down" })
	return !stmt.Background && !tearsDown && !slices.Contains(chores, program(stmt))
}

func cannotFail(stmt *syntax.Stmt) bool {
	var body []*syntax.Stmt
	switch cmd := stmt.Cmd.(type) {
	case *syntax.Subshell:
		body = cmd.Stmts
	case *syntax.Block:
		body = cmd.Stmts
	}
	if len(body) > 0 {
		return cannotFail(body[len(body)-1])
	}
	return !stmt.Negated && (slices.Contains([]string{"true", ":", "echo", "printf"}, program(stmt)) || slices.Equal(argv(stmt), []string{"exit", "0"}))
}

// argv returns the words of a simple command, unquoted, with the program's
// folder left off. A part that the shell would expand reads as "$_".
func argv(stmt *syntax.Stmt) []string {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		args[i] = unquote(word.Parts)
	}
	args[0] = path.Base(args[0])
	return args
}

func unquote(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(strings.NewReplacer(`\"`, `"`, `\$`, `$`, `\\`, `\`).Replace(unquote(part.Parts)))
		default:
			word.WriteString("$_")
		}
	}
	return word.String()
}

func program(stmt *syntax.Stmt) string {
	if args := argv(stmt); len(args) > 0 {
		return args[0]
	}
	return ""
}

// hasShortFlag reports whether a letter is among flags such as -eu.
func hasShortFlag(args []string, letter rune) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsRune(arg, letter)
	})
}
