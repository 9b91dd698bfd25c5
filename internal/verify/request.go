package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/gate"
	"ralph/internal/git"
	"ralph/internal/text"
)

// clauseStart makes the verb after it an order, so that "a function that removes" asks nothing.
const clauseStart = `(?i)(?:^[\W\d]*(?:x\] )?|[:,] |\b(?:and|then|also|please|must|should) )`

var (
	sentenceEnd = text.Pattern(`[.;!?]\s`)
	removing    = text.Pattern(clauseStart + `(?:remov(?:e|ed|ing)|delet(?:e|ed|ing)|drop(?:ped|ping)?|retire|get rid of)\s`)
	passive     = text.Pattern(`(?i)^(.*) (?:should|must|shall|can|will|(?:is|are|needs?|has|have) to) be (\w+ed)\b`)
	negation    = text.Pattern(`(?i)\b(not|never|no|nor|without|avoid|out of scope|non-goals?|later)\b|n['’]t\b`)
	// objectEnd is where the words after the verb stop naming what is to go.
	objectEnd = text.Pattern(`(?i)\s(from|in|inside|on|of|for|to|as|with|by|so|but|not|because|since|when|once|after|now|if|that|which|using|except|[-–—])\s|:\s` +
		`|(,|\sand)\s+(then|keep|leave|use|add|update|make|fix|call|move|check|test|document|do|don't)\s`)
	filler      = text.Pattern(`(?i)\b(support|uses?|usages?) (of|for)\b|\w+['’]s\b|\([^)]*\)`)
	deprecation = text.Pattern(`(?i)deprecat`)
	listing     = text.Pattern(`(?i),|\s(and|or)\s`)
	identifier  = text.Pattern(`[A-Za-z_][\w-]*([./][\w-]+)*`)
	wordStart   = text.Pattern(`([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])|[\W_]`)
	// kinds may follow a name, and still leave it the thing that is to go.
	kinds = ecosystem.Names{"function*", "method*", "class*", "type*", "struct*", "field*", "constant*", "helper*", "module*", "package*", "file*",
		"option*", "flag*", "argument*", "parameter*", "command*", "subcommand*", "api*", "feature*", "support", "code", "too", "entirely", "completely", "altogether"}
	// wanting is how compilers and runners name something that is not there.
	wanting = text.Pattern(`(?i)(?:undefined:|no attribute|cannot import name|no module named|cannot find (?:module|function|value|type|struct)|unexpected keyword argument` +
		`|(?:unknown|no such|unrecognized) (?:field|flag|option|command|arguments?):?|export named|exported member|no (?:method named|field or method|field)|unresolved import|symbol: +\w+)` +
		` ["'` + "`" + `]?([\w./:-]+)|([\w.]+)[)']? (?:is not (?:defined|a function|a constructor)|undefined \(|does not exist on)`)
)

// missingNames returns the names that a run's output says are not there.
func missingNames(output string) (names []string) {
	for _, m := range wanting().FindAllStringSubmatch(output, -1) {
		names = append(names, lastName(m[1]+m[2]))
	}
	return filter(union(names), func(name string) bool { return len(wordsOf(name)) > 0 })
}

// lastName returns a name without its package, its folder, its file type or a flag's dashes.
func lastName(name string) string {
	if name = strings.Trim(name, "-.:"); ecosystem.SyntaxOf(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return name[strings.LastIndexAny(name, "./:")+1:]
}

func wordsOf(name string) []string {
	return strings.Fields(strings.ToLower(wordStart().ReplaceAllString(name, "$1$3 $2$4")))
}

// hasWords reports whether s has the words of a name in a row, however they are joined.
func hasWords(s, name string) bool {
	return strings.Contains(" "+strings.Join(wordsOf(s), " ")+" ", " "+strings.Join(wordsOf(name), " ")+" ")
}

// ordersAway reports whether a request orders the removal of a name, given as it is or in words.
func ordersAway(request, name string) bool {
	return slices.ContainsFunc(toRemove(request), func(phrase string) bool { return endsIn(phrase, name) })
}

// toRemove returns a phrase for each thing that a request orders to be removed.
func toRemove(request string) (phrases []string) {
	forbidden := false // by the heading of a list
	for line := range strings.Lines(request) {
		if line = strings.TrimSpace(line); strings.HasSuffix(strings.TrimRight(line, "*"), ":") || strings.HasPrefix(line, "#") {
			forbidden = negation().MatchString(line)
		}
		for _, sentence := range sentenceEnd().Split(line, -1) {
			if m := passive().FindStringSubmatch(sentence); m != nil && !negation().MatchString(m[1]) {
				sentence += " so, " + m[2] + " " + m[1]
			}
			for _, at := range removing().FindAllStringIndex(sentence, -1) {
				object := objectEnd().Split(filler().ReplaceAllString(sentence[at[1]:], ""), 2)[0]
				if !forbidden && !negation().MatchString(sentence[:at[1]]) {
					phrases = append(phrases, listing().Split(object, -1)...)
				}
			}
		}
	}
	return phrases
}

// endsIn reports whether a phrase is about a name: "the old CSV export function" is about ExportCSV, "the Add alias" is not about Add.
func endsIn(phrase, name string) bool {
	tokens, want := identifier().FindAllString(phrase, -1), union(wordsOf(strings.TrimPrefix(name, "New")))
	for end := len(tokens); end > 0; end-- {
		var words []string
		for _, token := range slices.Backward(tokens[:end]) {
			if words = union(words, wordsOf(strings.TrimPrefix(lastName(token), "New"))); slices.Equal(words, want) {
				return true
			}
		}
		if !kinds.Match(strings.ToLower(tokens[end-1])) {
			break
		}
	}
	return false
}

// removalOrders tells which lost tests an item's text excuses.
type removalOrders struct {
	trees   trees
	request string
	changes []git.Change
	gone    map[string]bool // the answers of isGone
}

// excuse reports whether the item asked for the loss of a test that fails in the control r. Either the test
// needs one of the missing names, which the item orders to be removed and the work takes out of the product;
// or it expects a deprecation of what the item orders to be removed, and the work takes a deprecation out.
func (o *removalOrders) excuse(ctx context.Context, l loss, old []*test, r gate.Result, missing []string) (bool, error) {
	if l.test != nil && l.test.emptied || !l.failsIn(r) {
		return false, nil
	}
	// A test may need the name through its set-up, which only its own message shows.
	_, message, _ := strings.Cut(r.Summary, "\nFAIL "+l.name+"\n")
	message, _, _ = strings.Cut(message, "\nFAIL ")
	title := l.name
	if l.test != nil { // a package's name says nothing of one test in it
		_, title = gate.Split(l.name)
		title = path.Base(l.test.file) + " " + title
	}
	for _, name := range missing {
		word := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `\b`)
		needs := hasWords(title, name) || l.test != nil && word.MatchString(l.test.text) || slices.Contains(missingNames(message), name)
		if needs && ordersAway(o.request, name) {
			if gone, err := o.isGone(ctx, word); gone || err != nil {
				return gone, err
			}
		}
	}
	if l.test != nil && deprecation().MatchString(l.test.text) && o.concerns(l.test, old) {
		return o.isGone(ctx, deprecation())
	}
	return false, nil
}

// concerns reports whether a test uses a word, of four letters or more, from what the item orders to be removed.
// A word that the ordinary tests of its file all have, such as "test", does not single it out.
func (o *removalOrders) concerns(t *test, old []*test) bool {
	ordered := filter(wordsOf(strings.Join(toRemove(o.request), " ")), func(word string) bool { return len(word) > 3 && !deprecation().MatchString(word) })
	others := filter(old, func(other *test) bool { return other.file == t.file && !deprecation().MatchString(other.text) })
	return slices.ContainsFunc(ordered, func(word string) bool {
		lacks := func(t *test) bool { return !hasWords(t.name+" "+t.text, word) }
		return !lacks(t) && (len(others) == 0 || slices.ContainsFunc(others, lacks))
	})
}

// isGone reports whether the product has fewer matches of a word with the work than without. It need
// not have none: the caller has seen a test fail for want of it, so those that are left mean something else.
func (o *removalOrders) isGone(ctx context.Context, word *regexp.Regexp) (bool, error) {
	if gone, known := o.gone[word.String()]; known {
		return gone, nil
	}
	taken := 0
	for _, c := range o.changes {
		was, errWas := o.trees.mentions(ctx, word, c.Path, c.Old)
		is, errIs := o.trees.mentions(ctx, word, c.Path, c.New)
		if err := cmp.Or(errWas, errIs); err != nil {
			return false, err
		}
		taken += was - is
	}
	o.gone[word.String()] = taken > 0
	return taken > 0, nil
}

// mentions counts a word in the path and the code of a source file of the product.
func (ts trees) mentions(ctx context.Context, word *regexp.Regexp, file string, e git.Entry) (int, error) {
	syntax := ecosystem.SyntaxOf(file)
	if e.IsZero() || ts.isTest(file) || syntax == nil {
		return 0, nil
	}
	source, err := ts.read(ctx, e)
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", file, err)
	}
	if source, _ = syntax.Blank(source); syntax.Inline {
		source = []byte(outlineOf(file, syntax, source).rest)
	}
	return len(word.FindAllIndex(source, -1)) + len(word.FindAllStringIndex(ts.fromWorkdir(file), -1)), nil
}
