package merge

import (
	"slices"
	"strings"

	"ralph/internal/text"
)

// sortedRun is how many old entries must be in order for a list to count as sorted.
const sortedRun = 4

// joinEntries returns ours and then theirs. Single lines are put in order if the list around
// them is sorted or, for a list that tools sort, if nothing shows that it is not.
func joinEntries(at place, ours, theirs []string, toolsSort bool) []string {
	lines := slices.Concat(ours, theirs)
	if len(ours) == 0 || len(theirs) == 0 {
		return lines
	}
	sibling := func(line string) bool {
		return isText(line) && indent(line) == indent(lines[0]) && !opensOrCloses().MatchString(line)
	}
	above, below := 0, 0
	for above < len(at.above) && sibling(at.above[len(at.above)-1-above]) {
		above++
	}
	for below < len(at.below) && sibling(at.below[below]) {
		below++
	}
	inOrder := func(added []string) bool {
		return !slices.ContainsFunc(added, func(line string) bool { return !sibling(line) }) &&
			slices.IsSortedFunc(slices.Concat(at.above[len(at.above)-above:], added, at.below[:below]), compareEntries)
	}
	if (toolsSort || above+below >= sortedRun) && inOrder(ours) && inOrder(theirs) {
		slices.SortStableFunc(lines, compareEntries)
	}
	return lines
}

var opensOrCloses = text.Pattern(`^\s*(?:[)\]}\[@]|//|#[ \[])|[(\[{:]\s*$`)

func compareEntries(a, b string) int { return strings.Compare(sortKey(a), sortKey(b)) }

// sortKey leaves out what ends a name, so that a name comes before a longer one.
func sortKey(line string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("\"';,=<>\r\n", r) {
			return ' '
		}
		return r
	}, line)
}

// A list is a file with an entry on each line.
type list struct {
	// name returns what an entry is about, of which there may be only one; "" for a line that is no entry.
	name      func(line string) string
	toolsSort bool
	whole     func(lines []string) bool // see style
}

func (l list) merge(base, ours, theirs []string) ([]string, bool) {
	return style{whole: l.whole, join: l.join, names: l.names, entries: true, reshapes: l.toolsSort}.merge(base, ours, theirs)
}

func (l list) names(lines []string) (names []string) {
	for _, line := range lines {
		if name := l.name(line); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (l list) join(at place, ours, theirs []string) ([]string, bool) {
	// A comment that both put above their entries appears once.
	shared := 0
	for shared < min(len(ours), len(theirs)) && sameText(ours[shared], theirs[shared]) && l.name(ours[shared]) == "" {
		shared++
	}
	if !slices.ContainsFunc(ours[:shared], isText) {
		shared = 0
	}
	added := slices.DeleteFunc(slices.Clone(theirs[shared:]), func(line string) bool {
		return l.name(line) != "" && slices.ContainsFunc(ours, func(our string) bool { return sameText(our, line) })
	})
	if !slices.ContainsFunc(added, isText) {
		added = nil
	}
	return joinEntries(at, ours, added, l.toolsSort), true
}

// firstGroup returns a name function that takes what a pattern captures.
func firstGroup(pattern string) func(string) string {
	re := text.Pattern(pattern)
	return func(line string) string {
		if m := re().FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			return strings.Join(m[1:], "")
		}
		return ""
	}
}

// runsOn matches a variable whose value goes on in the next line: after a backslash, or within quotes.
var runsOn = text.Pattern(`\\\s*$|^[^#=]+=\s*(?:"(?:[^"\\]|\\.)*|'[^']*)$`)

var requirement = firstGroup(`^(-.*|\w+(?:\+\w+)?://.*)|^([\w.-]+)`)

var (
	patterns     = list{name: firstGroup(`^([^#].*)`)}
	byFirstWord  = list{name: firstGroup(`^([^#\s]\S*)`)}
	variables    = list{name: firstGroup(`^(?:export )?([^#!=:\s]+)`), whole: func(lines []string) bool { return !slices.ContainsFunc(lines, runsOn().MatchString) }}
	requirements = list{name: func(line string) string {
		return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(requirement(line)))
	}}
	modules = list{name: firstGroup(`^(?:replace )?(\S+ (?:v\S+ )?=>)|^(?:require )?(\S+) v\d|^(module|go|toolchain) `), toolsSort: true}
)
