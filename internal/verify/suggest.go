package verify

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/plan"
	"ralph/internal/rules"
	"ralph/internal/text"
)

var (
	// alteration is an order to change something, with the words up to what is to be done about it.
	alteration = text.Pattern(`(?i)(?:^[\W\d]*|[:,] |\b(?:and|then|also) )(?:rewrite|replace|correct|fix|relax|loosen|skip|disable|remove|delete|drop|migrate|switch|update|change)\s` +
		`(.*?)(?:$|\s(?:so|until|but|to make|and make|and add)\s)`)
	pathLike   = text.Pattern(`[\w./-]*\w[./][\w./-]*\w|\bMakefile\b`)
	someTests  = text.Pattern(`(?i)\b(skip|disable|remove|delete|drop|migrate)\s(the |all |any )?([\w-]+ ){0,2}tests?\b`)
	someScript = text.Pattern(`(?i)\b((test|lint|check) (script|runner|command|framework|gate))\b`)
	// routine is what any item does to a test file, and needs no permission.
	routine = text.Pattern(`(?i)\b(update|change)\s+$`)
)

// Suggest adds a warning for each open item that looks as if it needs `allow`. The wording permits nothing.
func Suggest(p *plan.Plan, gates []plan.Gate) {
	for _, it := range p.Items {
		if it.State != plan.Open {
			continue
		}
		if needs := filter(suggestions(it, gates), func(need string) bool { return !covered(it.Allow, need) }); len(needs) > 0 {
			p.Warnf(it.Line, `item %s looks as if it changes tests or a gate, and is held if they then fail as they were: if you mean it to, give it "allow": ["%s"]`,
				it.ID, strings.Join(union(needs), `", "`))
		}
	}
}

// suggestions returns the entries of `allow` that an item's wording calls for.
func suggestions(it plan.Item, gates []plan.Gate) (needs []string) {
	for line := range strings.Lines(it.Title + "\n" + it.Body) {
		for _, sentence := range sentenceEnd().Split(strings.TrimSpace(line), -1) {
			m := alteration().FindStringSubmatchIndex(sentence)
			if m == nil || negation().MatchString(sentence[:m[2]]) {
				continue
			}
			object := sentence[m[2]:m[3]]
			files := filter(pathLike().FindAllString(object, -1), func(file string) bool {
				return ecosystem.IsTest(file) && !routine().MatchString(sentence[:m[2]]) || slices.ContainsFunc(gates, func(g plan.Gate) bool { return runs(g, file) })
			})
			switch {
			case len(files) > 0:
				for _, file := range files {
					if ecosystem.IsTest(file) && !strings.Contains(file, "/") {
						file = "**/" + file // wherever it is
					}
					needs = append(needs, file)
				}
			case someTests().MatchString(sentence[m[0]:m[3]]):
				needs = append(needs, plan.AllowTests)
			case someScript().MatchString(object):
				needs = append(needs, plan.AllowGates)
			}
		}
	}
	return needs
}

// runs reports whether a gate's command names a file.
func runs(g plan.Gate, file string) bool {
	return slices.ContainsFunc(strings.Fields(g.Command), func(word string) bool {
		return path.Clean(word) == path.Clean(file) && path.Ext(file) != "" || word == "./"+file
	})
}

// covered reports whether an item's `allow` already has a suggested entry, or one that includes it.
func covered(allow []string, need string) bool {
	word := plan.AllowGates
	if ecosystem.IsTest(need) {
		word = plan.AllowTests
	}
	isWord := need == plan.AllowTests || need == plan.AllowGates
	return slices.Contains(allow, need) || isWord && len(allow) > 0 ||
		!isWord && (slices.Contains(allow, word) || slices.ContainsFunc(allow, func(pattern string) bool { return rules.Covers(pattern, need) || path.Base(pattern) == path.Base(need) }))
}
