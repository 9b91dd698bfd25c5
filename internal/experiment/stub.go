package experiment

import (
	"bytes"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

const plainValue = `(?:` + literal + `|true|false|True|False|None|nil|null|undefined|\[\]|\{\}|\(\))`

var (
	emptyBody    = text.Pattern(`^\s*(?:pass|\.\.\.)?\s*\}?$`)
	constantBody = text.Pattern(`^\s*(?:return +)?(?:(?:Ok|Some)\()?(` + plainValue + `)\)?(?:, *` + plainValue + `)*(?:\.(?:into|to_string)\(\))?;?\s*\}?$`)
	// noArgument matches a parameter that is the receiver, or is declared to be of no use.
	noArgument = text.Pattern(`^\s*(?:$|(?:&(?:'\w+ )?)?(?:mut )?(?:self|cls|this|_)\b)`)
)

// isStub reports whether a function with a name is empty, or takes arguments and returns a constant that
// the request does not give. A test can notice that the constant is another, but not that the work is missing.
func (s source) isStub(fn ecosystem.Function, request string) bool {
	body := s.plain[fn.Body:fn.To]
	if fn.Name == "" {
		return false
	} else if emptyBody().Match(body) {
		return true
	}
	m := constantBody().FindSubmatch(body)
	if m == nil || !s.takesArguments(fn) {
		return false
	}
	value := strings.ToLower(string(m[1]))
	return unquote(value) == "" || !mention(value).MatchString(strings.ToLower(request))
}

func (s source) takesArguments(fn ecosystem.Function) bool {
	head := s.code[fn.From:fn.Body]
	if _, rest, found := bytes.Cut(head, []byte(" "+fn.Name)); found && head[0] != '(' {
		head = rest // past a receiver
	}
	open := bytes.IndexByte(head, '(')
	if open < 0 {
		return true // an arrow with one parameter
	}
	parameters := bytes.Split(head[open+1:max(open+1, ecosystem.Closing(head, open))], []byte(","))
	return slices.ContainsFunc(parameters, func(p []byte) bool { return !noArgument().Match(p) })
}
