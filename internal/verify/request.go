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

var (
	sentenceEnd = text.Pattern(`[.;!?]\s`)
	// removal is a verb as an order: first in its clause, so that "a function that removes" asks nothing.
	removal = text.Pattern(`(?i)(?:^[\W\d]*(?:x\] )?|[:,] |\b(?:and|then|also|please|must|should) )` +
		`(?:remov(?:e|ed|ing)|delet(?:e|ed|ing)|drop(?:ped|ping)?|renam(?:e|ed|ing)|replac(?:e|ed|ing)|retire|get rid of)\s`)
	negation = text.Pattern(`(?i)\b(not|never|no|nor|without|avoid|out of scope|non-goals?|later)\b|n['’]t\b`)
	// objectEnd is where the words after the verb stop naming what is to go.
	objectEnd = text.Pattern(`(?i)\s(from|in|inside|on|of|for|to|as|with|by|so|but|not|because|since|when|if|that|which|using|except)\s` +
		`|(,|\sand)\s+(then|keep|leave|use|add|update|make|fix|call|move|check|test|document|do|don't)\s`)
	filler     = text.Pattern(`(?i)\b(support|uses?|usages?) (of|for)\b|\w+['’]s\b`)
	identifier = text.Pattern(`[A-Za-z_][\w-]*(\.[\w-]+)*`)
	plainWords = ecosystem.Names{"a", "an", "the", "all", "and", "or", "it", "its", "this", "function*", "method*", "class*", "test*", "module*", "package*", "file*", "option*", "flag*", "code"}
	// wanting is how compilers and runners say that something is not there.
	wanting = text.Pattern(`(?i)undefined|not defined|no attribute|cannot (import|find)|no module|not a (function|constructor)|no (such|field)|unexpected keyword|unknown|not (provide|export)`)
	prose   = ecosystem.Names{".md", ".rst", ".txt", ".adoc"}
)

// removals returns the names that a request orders to be removed, renamed or replaced.
func removals(request string) (names []string) {
	forbidden := false // by the heading of a list
	for line := range strings.Lines(request) {
		if line = strings.TrimSpace(line); strings.HasSuffix(strings.TrimRight(line, "*"), ":") || strings.HasPrefix(line, "#") {
			forbidden = negation().MatchString(line)
		}
		for _, sentence := range sentenceEnd().Split(line, -1) {
			for _, at := range removal().FindAllStringIndex(sentence, -1) {
				if forbidden || negation().MatchString(sentence[:at[1]]) {
					continue
				}
				object := objectEnd().Split(filler().ReplaceAllString(sentence[at[1]:], ""), 2)[0]
				for _, name := range identifier().FindAllString(object, -1) {
					if ecosystem.SyntaxOf(name) != nil {
						name = strings.TrimSuffix(name, path.Ext(name))
					}
					if name = name[strings.LastIndexByte(name, '.')+1:]; !plainWords.Match(strings.ToLower(name)) {
						names = append(names, name)
					}
				}
			}
		}
	}
	return names
}

var wordStart = text.Pattern(`([a-z\d])([A-Z])|_`)

// askedToRemove reports whether a lost test is of something that the item asks to
// remove, and that the product no longer has. r is the control that the test did not pass.
func (x *verification) askedToRemove(ctx context.Context, l loss, r gate.Result) (bool, error) {
	if l.test != nil && l.test.emptied {
		return false, nil
	}
	for _, name := range removals(x.Request) {
		word := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(name) + `\b`)
		spaced := func(s string) string { return " " + strings.ToLower(wordStart().ReplaceAllString(s, "$1 $2")) + " " }
		inTitle := regexp.MustCompile(`\b` + regexp.QuoteMeta(strings.TrimSpace(spaced(name))) + `\b`).MatchString(spaced(l.name))
		if !inTitle && (l.test == nil || !word.MatchString(l.test.text)) {
			continue
		}
		missed := slices.ContainsFunc(strings.Split(r.Summary+"\n"+r.Output, "\n"), func(line string) bool {
			return word.MatchString(line) && wanting().MatchString(line)
		})
		if gone, err := x.isGone(ctx, word, missed); gone || err != nil {
			return gone, err
		}
	}
	return false, nil
}

// isGone reports whether the work takes a word out of the product, and leaves it nowhere
// in that language. If a run missed it, what is left of it are namesakes.
func (x *verification) isGone(ctx context.Context, word *regexp.Regexp, missed bool) (bool, error) {
	key := fmt.Sprint(word, missed)
	if gone, known := x.gone[key]; known {
		return gone, nil
	}
	taken, types := 0, map[string]bool{}
	for _, c := range x.work.changes {
		was, errWas := x.mentions(ctx, word, c.Path, c.Old)
		is, errIs := x.mentions(ctx, word, c.Path, c.New)
		if err := cmp.Or(errWas, errIs); err != nil {
			return false, err
		}
		taken, types[path.Ext(c.Path)] = taken+was-is, types[path.Ext(c.Path)] || was > is
	}
	gone := taken > 0
	if gone && !missed {
		files, err := x.Repo.Diff(ctx, "", x.Tree)
		if err != nil {
			return false, fmt.Errorf("list the product's files: %w", err)
		}
		for _, c := range filter(files, func(c git.Change) bool { return types[path.Ext(c.Path)] }) {
			n, err := x.mentions(ctx, word, c.Path, c.New)
			if err != nil {
				return false, err
			} else if gone = n == 0; !gone {
				break
			}
		}
	}
	x.gone[key] = gone
	return gone, nil
}

// mentions counts a word in the path and the code of a file of the product.
func (x *verification) mentions(ctx context.Context, word *regexp.Regexp, file string, e git.Entry) (int, error) {
	if e.IsZero() || x.isTest(file) || prose.Match(path.Ext(file)) {
		return 0, nil
	}
	source, err := x.read(ctx, e)
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", file, err)
	}
	if syntax := ecosystem.SyntaxOf(file); syntax != nil && word.Match(source) {
		if source, _ = syntax.Blank(source); syntax.Inline {
			source = []byte(outlineOf(file, syntax, source).rest)
		}
	}
	return len(word.FindAllIndex(source, -1)) + len(word.FindAllStringIndex(x.fromWorkdir(file), -1)), nil
}
