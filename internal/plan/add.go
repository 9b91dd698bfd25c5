package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"ralph/internal/text"
)

// ErrDuplicate is wrapped by the error of an Add whose title an unfinished item has.
var ErrDuplicate = errors.New("the plan has that item already")

// maxNewTitle leaves room for a number or code marks in the 120 characters that a title is cut to.
const maxNewTitle = 100

// Addition reports whether edits are one AddItem alone, and returns that item, cleaned for a format to write.
func Addition(edits []Edit) (item AddItem, ok bool) {
	if len(edits) == 1 {
		item, ok = edits[0].(AddItem)
	}
	return item.clean(), ok
}

// clean drops the characters that readers would disagree on. A title that is
// too long is cut, and opens the body whole.
func (a AddItem) clean() AddItem {
	visible := func(s string) string {
		return strings.Map(func(r rune) rune {
			switch {
			case r == '\u200b', r == '\ufeff', r == '\ufffe', r == '\uffff':
				return -1
			case r == '\u2028', r == '\u2029':
				return '\n'
			case unicode.Is(unicode.Zs, r):
				return ' '
			}
			return r
		}, text.Plain(s))
	}
	whole := strings.Join(strings.Fields(visible(a.Title)), " ")
	title, body := text.OneLine(whole, maxNewTitle), strings.TrimSpace(visible(a.Body))
	if title != whole {
		body = strings.TrimSpace(whole + "\n\n" + body)
	}
	return AddItem{title, body}
}

// Add returns the files that change, by their paths from the workdir, when p gets
// one more item. data is p's file, or nil for a folder. It writes nothing, and
// fails unless the plan then differs by that item alone.
func Add(format Format, p *Plan, workdir fs.FS, data []byte, item AddItem) (changed map[string][]byte, next *Plan, added Item, err error) {
	item = item.clean()
	switch {
	case format == nil || p.Policy.Pick == Repeat:
		return nil, nil, Item{}, errors.New("a loop with no plan has no list to add to: tell its agent with `ralph steer`")
	case bare(item.Title) == "":
		return nil, nil, Item{}, errors.New("the new item has no text: say what is to be done")
	}
	for _, other := range p.Items {
		if other.State != Done && other.State != Skipped && titled(other, item.Title) {
			return nil, nil, Item{}, fmt.Errorf("%w: item %s, %q, is not finished", ErrDuplicate, other.ID, other.Title)
		}
	}
	changed, next, err = appended(format, p, workdir, data, item)
	if broken := p.Err(); broken != nil && (err != nil || next.Err() != nil || len(next.Items) != len(p.Items)+1) {
		return nil, nil, Item{}, fmt.Errorf("cannot add to the plan: %w", broken)
	} else if err != nil {
		return nil, nil, Item{}, fmt.Errorf("cannot add to %s: %w", p.Path, err)
	}
	contract := p
	if len(p.Items) == 0 { // its gates were not read
		if _, probe, err := appended(format, p, workdir, data, AddItem{Title: "Probe"}); err == nil {
			contract = probe
		}
	}
	added, fault := onlyNew(p, next, item.Title)
	if fault == "" && !sameBar(contract, next) {
		fault = "its gates or checks would change"
	}
	if fault != "" {
		return nil, nil, Item{}, fmt.Errorf("cannot add to %s, as %s: word the item otherwise, or write it into the plan by hand", p.Path, fault)
	}
	return changed, next, added, nil
}

// appended applies the edit, and reads the result.
func appended(format Format, p *Plan, workdir fs.FS, data []byte, item AddItem) (changed map[string][]byte, next *Plan, err error) {
	if several, ok := format.(MultiFile); ok {
		changed, err = several.ApplyAll(p.Path, workdir, item)
		workdir = overlay{workdir, changed}
	} else {
		changed = map[string][]byte{}
		changed[p.Path], err = format.Apply(data, item)
	}
	if err != nil {
		return nil, nil, err
	}
	if edited, ok := changed[p.Path]; ok {
		data = edited
	}
	return changed, format.Parse(p.Path, data, workdir), nil
}

// onlyNew returns the item that next has and p lacks, or else what is wrong with next.
func onlyNew(p, next *Plan, title string) (added Item, fault string) {
	if err := next.Err(); err != nil {
		return Item{}, fmt.Sprintf("it could no longer be read (%v)", err)
	}
	if len(next.Items) != len(p.Items)+1 {
		return Item{}, fmt.Sprintf("it would then be read as %s, and not %d", text.Plural(len(next.Items), "item"), len(p.Items)+1)
	}
	at := 0
	for at < len(p.Items) && p.Items[at].Key == next.Items[at].Key {
		at++
	}
	for i, now := range slices.Delete(slices.Clone(next.Items), at, at+1) {
		if was := p.Items[i]; now.Key != was.Key || now.State != was.State || now.Title != was.Title || !sameTerms(was, now) {
			return Item{}, fmt.Sprintf("item %s would be read otherwise", was.ID)
		}
	}
	added = next.Items[at]
	if added.State != Open || !titled(added, title) || !sameTerms(added, Item{}) || len(added.DependsOn) > 0 {
		return Item{}, "the text would be read as more than an open item's words"
	}
	return added, ""
}

// sameTerms reports whether two items are checked, limited and tracked alike.
func sameTerms(a, b Item) bool {
	return a.Verify == b.Verify && a.Issue == b.Issue && slices.Equal(a.Allow, b.Allow) && slices.Equal(a.AllowedPaths, b.AllowedPaths)
}

// sameBar reports whether two plans have the same gates and checks, whichever checks are ticked.
func sameBar(a, b *Plan) bool {
	return slices.Equal(a.Gates, b.Gates) && slices.EqualFunc(a.Checks, b.Checks, func(x, y Check) bool {
		x.Done = y.Done
		return reflect.DeepEqual(x, y)
	})
}

// ordinal matches the number that some lists start each title with.
var ordinal = text.Pattern(`^(?:task|step|phase) \d+(?:\.\d+)*(?:[:.)]| [-–—])? `)

// titled reports whether an item has that title, ignoring case, code marks and a leading "Task 3:".
func titled(item Item, title string) bool {
	has, title := bare(item.Title), bare(title)
	return has == title || ordinal().ReplaceAllString(has, "") == title
}

func bare(title string) string {
	return strings.ToLower(strings.Join(strings.Fields(strings.NewReplacer("`", "", "·", " ").Replace(title)), " "))
}
