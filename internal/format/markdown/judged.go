package markdown

import (
	"slices"
	"strings"
)

// Phrases that make a command's output the verdict: anywhere near it, and right after it.
var (
	comparisons = []string{"no new", "as before", "no output", "no matches", "no results", "no hits", "pre existing", "preexisting", "non zero", "nonzero"}
	outcomes    = []string{
		"empty", "nothing", "same", "prints", "shows", "outputs", "returns", "lists", "finds", "reports", "contains", "expect", "expects",
		"print", "show", "output", "return", "fails", "fail", "exits 1", "exit 1", "exits with 1", "at least", "at most", "only",
	}
)

// judged reports whether the words around a command make something other than
// its exit status the verdict. Only the clause that follows it counts: a longer
// remark tells what the tests cover.
func judged(before, after string) bool {
	has := func(text string, phrases []string) bool {
		text = " " + strings.Join(words(text), " ") + " "
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, " "+phrase+" ") })
	}
	clause := strings.TrimLeft(after, separators)
	if end := strings.IndexAny(clause, ":;."); end >= 0 {
		clause = clause[:end]
	}
	first := words(clause)
	lead := strings.Join(first[:min(len(first), 4)], " ")
	if has(lead, []string{"returns 0", "return 0", "returns exit", "covers", "0 fail"}) && !has(lead, []string{"matches", "results", "lines", "hits"}) {
		return false
	}
	return has(before[max(0, len(before)-60):], comparisons) || has(clause, comparisons) || has(lead, outcomes)
}
