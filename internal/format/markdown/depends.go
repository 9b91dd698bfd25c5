package markdown

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"ralph/internal/plan"
)

// An index finds items by their ids, in any letter case.
type index struct {
	ids      []string
	position map[string]int
}

func newIndex(units []Unit) *index {
	x := &index{make([]string, len(units)), make(map[string]int, len(units))}
	for i, u := range units {
		x.ids[i] = cmp.Or(u.Label, strconv.Itoa(i+1))
		x.position[strings.ToLower(x.ids[i])] = i
	}
	return x
}

var listSyntax = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer(
		"`", "", "*", "", "[", "", "]", "", ";", ",", "&", ",", "+", ",", " and ", ",",
		" through ", "…", " to ", "…", "...", "…", "..", "…", " – ", "…", "–", "…")
})

// readDependencies takes the ids that lead the parts of a list, and ranges of
// them. Remarks in parentheses and parts that are prose are left to the agent.
func readDependencies(item *plan.Item, value string, x *index) string {
	named := map[string]bool{}
	for _, id := range item.DependsOn {
		named[id] = true
	}
	for part := range strings.SplitSeq(listSyntax().Replace(withoutRemarks(value)), ",") {
		for _, id := range x.resolve(part) {
			if !named[id] {
				named[id], item.DependsOn = true, append(item.DependsOn, id)
			}
		}
	}
	return ""
}

func (x *index) resolve(part string) []string {
	tokens := strings.Fields(strings.ToLower(strings.ReplaceAll(part, "…", " … ")))
	written := strings.Fields(strings.ReplaceAll(part, "…", " … "))
	tokens = slices.DeleteFunc(tokens, isNoun)
	explicit := len(written) > 0 && isNoun(written[0])
	if written = slices.DeleteFunc(written, isNoun); len(tokens) == 0 {
		return nil
	}
	for i, token := range tokens {
		if tokens[i] = strings.TrimRight(token, ".:"); explicit || x.has(token[1:]) {
			tokens[i] = strings.TrimPrefix(tokens[i], "#")
		}
	}
	if len(tokens) > 2 && tokens[1] == "…" {
		if ids := x.between(tokens[0], tokens[2]); ids != nil {
			return ids
		}
	}
	if from, to, _ := strings.Cut(tokens[0], "-"); !x.has(tokens[0]) && x.between(from, to) != nil {
		return x.between(from, to)
	}
	// A number that starts a phrase counts things, as in "2 approvals".
	if len(tokens) > 1 && !explicit && !x.has(tokens[1]) && strings.Trim(tokens[0], digits) == "" {
		return nil
	}
	var ids []string
	for _, token := range tokens {
		if !x.has(token) {
			break
		}
		ids = append(ids, x.ids[x.position[token]])
	}
	// An id that names nothing is kept, to be reported. OAuth2 and v2 are words.
	if id := strings.TrimRight(written[0], ".:"); ids == nil && len(tokens) == 1 && IsID(id) {
		if stem := id[:strings.IndexAny(id, digits)]; stem == strings.ToUpper(stem) {
			return []string{id}
		}
	}
	return ids
}

func isNoun(word string) bool {
	return oneOf(strings.ToLower(word), "task tasks item items step steps")
}

func (x *index) has(id string) bool {
	_, ok := x.position[id]
	return ok
}

func (x *index) between(from, to string) []string {
	if !x.has(from) || !x.has(to) || x.position[from] > x.position[to] {
		return nil
	}
	return x.ids[x.position[from] : x.position[to]+1]
}

// withoutRemarks drops what stands in parentheses.
func withoutRemarks(s string) string {
	depth := 0
	return strings.Map(func(r rune) rune {
		if r == '(' {
			depth++
		}
		if depth == 0 {
			return r
		}
		if r == ')' {
			depth--
		}
		return -1
	}, s)
}
