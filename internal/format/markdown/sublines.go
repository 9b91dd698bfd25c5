package markdown

import (
	"strings"

	"ralph/internal/plan"
)

// readers put a field's value in an item. They return a warning about a value that they leave as prose.
var readers = map[string]func(item *plan.Item, value string, ids *index) string{
	DependsOn:       readDependencies,
	"verify":        readVerify,
	"allowed paths": readPaths,
	"allow":         readAllow,
	"issue":         readIssue,
}

func readVerify(item *plan.Item, value string, _ *index) string {
	run := readCommandLine(value)
	if len(run.Commands) == 0 || run.Judged {
		return "this Verify line is passed to the agent as text, and not run: to have it run, give only a command that must exit 0, in backticks"
	}
	if item.Verify != "" {
		run.Commands = append([]string{item.Verify}, run.Commands...)
	}
	item.Verify = run.Commands[0]
	if len(run.Commands) > 1 { // each in a shell of its own, as a cd in one must not reach the next
		end := " )"
		if strings.Contains(strings.Join(run.Commands, ""), "#") {
			end = "\n)" // a comment would swallow it
		}
		item.Verify = "( " + strings.Join(run.Commands, end+" && ( ") + end
	}
	return ""
}

func readPaths(item *plan.Item, value string, _ *index) string {
	_, paths := split(value)
	if len(paths) == 0 {
		paths = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
	}
	if len(paths) == 0 {
		return "Allowed paths names no path, so all are allowed: list them on the same line"
	}
	item.AllowedPaths = append(item.AllowedPaths, paths...)
	return ""
}

func readAllow(item *plan.Item, value string, _ *index) string {
	var allowed []string
	for _, entry := range strings.FieldsFunc(strings.TrimSuffix(value, "."), func(r rune) bool { return strings.ContainsRune(" \t,`\"", r) }) {
		switch word := strings.ToLower(strings.Trim(entry, "*_")); {
		case word == "and":
		case word == plan.AllowTests || word == plan.AllowGates:
			allowed = append(allowed, word)
		case plan.AllowsPath(entry):
			allowed = append(allowed, entry)
		default:
			return "this Allow line permits nothing: it takes only the words tests and gates, and paths such as tests/ or ./check"
		}
	}
	item.Allow = append(item.Allow, allowed...)
	return ""
}

// readIssue takes a reference such as #12, acme/shop#12, SHOP-12 or an address,
// and leaves an "Issue:" that describes a fault.
func readIssue(item *plan.Item, value string, _ *index) string {
	if _, target, link := strings.Cut(value, "]("); link && strings.HasPrefix(value, "[") {
		value, _, _ = strings.Cut(target, ")")
	}
	ref, remark, _ := strings.Cut(value, " ")
	ref = strings.Trim(ref, "`<>*.,")
	if _, number, hash := strings.Cut(ref, "#"); hash && IsID(number) || strings.Contains(ref, "://") || IsID(ref) && (remark == "" || remark[0] == '(') {
		item.Issue = ref
	}
	return ""
}
