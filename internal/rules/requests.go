package rules

import (
	"strings"

	"ralph/internal/text"
)

var (
	clauseEnd = text.Pattern(`(?i)\n|[.;!?]\s|\s(?:so|until|but|(?:to|and|then) (?:make|get|keep))\s`)
	forbids   = text.Pattern(`(?i)\b(?:(?:do|must|should|may) not|don['’]t|never|without)\s+(?:\w+\s+){0,2}?(?:edit|chang|modif|touch|alter|delet|remov|skip|weaken|rewrit)`)
	preserves = text.Pattern(`(?i)\b(?:unchanged|untouched|unmodified|intact|as (?:it is|is|they are)|not be (?:edited|changed|modified|touched))\b`)
	outcome   = text.Pattern(`(?i)\b(?:pass(?:es|ing)?|green|succeeds?|exits? (?:0|zero)|fail(?:s|ing|ures?)?)(?:$|[^\w./])`)
	alters    = text.Pattern(`(?i)\b(?:update|rewrite|edit|change|remove|delete|drop|replace|skip|correct|port|migrate|rename|relax|split)\s`)
)

// Requests returns those clauses of an item's text in which naming a file permits
// a change to it. "Make calc_test.go pass" and "do not edit ci.sh" name a file to
// say the opposite.
func Requests(itemText string) string {
	var kept strings.Builder
	for _, clause := range clauseEnd().Split(itemText, -1) {
		if at := forbids().FindStringIndex(clause); at != nil {
			clause = clause[:at[0]]
		}
		if !preserves().MatchString(clause) && (alters().MatchString(clause) || !outcome().MatchString(strings.TrimRight(clause, ". \r"))) {
			kept.WriteString(clause + "\n")
		}
	}
	return kept.String()
}
