package markdown

import (
	"errors"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ralph/internal/plan"
	"ralph/internal/text"
)

// AddGates gives p the commands that some blocks of a section list: the lines of
// their shell fences or, where there are none, the commands in their prose.
func (d *Doc) AddGates(p *plan.Plan, s *Section, blocks []*Block) {
	var shell, untagged, prose []*Block
	Walk(blocks, func(b *Block) bool {
		switch {
		case b.Kind != Code:
			prose = append(prose, b)
		case b.Language == "":
			untagged = append(untagged, b)
		case oneOf(b.Language, "bash sh shell zsh console shell-session"):
			shell = append(shell, b)
		}
		return true
	})
	if len(shell) == 0 { // beside a shell fence, an untagged one shows output
		shell = untagged
	}
	for _, fence := range shell {
		d.addScript(p, fence)
	}
	if len(shell) == 0 {
		for _, b := range prose {
			d.addListed(p, b)
		}
	}
	if len(p.Gates) == 0 && p.Err() == nil {
		p.Warnf(d.Line(s.Start), "%q names no command, so it checks nothing: list its commands in a bash fence, one on each line", text.OneLine(s.Title, MaxTitle))
	}
}

func (d *Doc) addListed(p *plan.Plan, b *Block) {
	run, line := readCommandLine(d.Text(b.Prose)), d.Line(b.Start)
	if run.Broken != "" {
		p.Errorf(line, "%s is not valid shell: mend it, or fill in its placeholder", Quote(text.OneLine(run.Broken, MaxTitle)))
	}
	if run.Judged {
		p.Warnf(line, "a gate passes by exiting 0, whatever its line says: if its output is what counts, test that in the command")
	}
	for _, command := range run.Commands {
		addGate(p, line, command)
	}
}

// addScript makes a gate of each line of a fence. A statement that spans
// several lines stays whole, and so do statements that share a line.
func (d *Doc) addScript(p *plan.Plan, fence *Block) {
	lines, first := withoutPrompts(strings.Split(fence.Code, "\n")), d.Line(fence.Start)
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.Join(lines, "\n")), "")
	if err != nil {
		line, cause := 1, err.Error()
		if bad, ok := errors.AsType[syntax.ParseError](err); ok {
			line, cause = int(bad.Pos.Line()), bad.Text
		}
		p.Errorf(first+line, "this command is not valid shell (%s): mend it, or turn prose into a # comment", cause)
		return
	}
	var starts []int
	end := uint(0)
	for _, statement := range file.Stmts {
		if statement.Pos().Line() > end {
			starts = append(starts, int(statement.Pos().Line())-1)
		}
		end = statement.End().Line()
	}
	starts = append(starts, len(lines))
	for i, start := range starts[:len(starts)-1] {
		own := lines[start:starts[i+1]]
		for len(own) > 1 && isComment(own[len(own)-1]) {
			own = own[:len(own)-1]
		}
		addGate(p, first+start+1, strings.TrimSpace(strings.Join(own, "\n")))
	}
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// withoutPrompts reads a transcript, in which "$ " leads each command and the
// other lines are output. It leaves a script as it is.
func withoutPrompts(lines []string) []string {
	first := slices.IndexFunc(lines, func(line string) bool { return !isComment(line) })
	transcript := first >= 0 && strings.HasPrefix(lines[first], "$ ")
	continued := false
	for i, line := range lines {
		line = strings.TrimRight(line, " \t")
		command, prompted := strings.CutPrefix(line, "$ ")
		switch {
		case !transcript:
			lines[i] = line
		case prompted || continued:
			lines[i], continued = command, line != "" && strings.ContainsAny(line[len(line)-1:], `\|&`)
		default:
			lines[i] = ""
		}
	}
	return lines
}

func addGate(p *plan.Plan, line int, command string) {
	if program, _, _ := strings.Cut(command, " "); oneOf(program, "cd export source .") && !strings.ContainsAny(command, "&;") {
		p.Warnf(line, "each line runs in a shell of its own, so this %s does not reach the next: join them with &&", program)
	}
	p.Gates = append(p.Gates, plan.Gate{Name: text.OneLine(command, 60), Command: command})
}
