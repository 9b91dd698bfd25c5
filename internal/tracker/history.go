package tracker

import (
	"slices"
	"time"
)

// A version is an issue's text from one edit until the next.
type version struct {
	at   time.Time
	by   string
	read func() (body string, ok bool) // false if it was deleted
}

// follow takes in that the label was added or removed. The events may come in any order.
// If the last is a removal, the server has yet to tell of the one that counts.
func (l *Labelling) follow(id int64, by string, at time.Time, added bool) {
	if id < l.ID {
		return
	}
	if l.ID, l.By, l.At = id, by, at; !added {
		l.By = ""
	}
}

// later reports whether an edit may have followed the label. Some servers count in whole seconds.
func (l *Labelling) later(edit time.Time) bool { return !edit.Before(l.At.Truncate(time.Second)) }

// undoRename takes back the changes of the title, which must come newest first.
func (l *Labelling) undoRename(at time.Time, by, from string) {
	if l.later(at) {
		l.Editors = append(l.Editors, by)
		if l.Then != nil {
			l.Then.Title = from
		}
	}
}

// undoEdits takes back the changes of the text. The versions come newest first, down to
// the one that the issue was opened with. A server that has kept no more than
// limit may have dropped the one that was labelled.
func (l *Labelling) undoEdits(versions []version, limit int) {
	if len(versions) < 2 || !l.later(versions[0].at) {
		return
	}
	labelled := slices.IndexFunc(versions, func(v version) bool { return !l.later(v.at) })
	if labelled < 0 {
		labelled = len(versions) - 1
	}
	for _, v := range versions[:labelled] {
		l.Editors = append(l.Editors, v.by)
	}
	if len(versions) >= limit {
		l.Editors = append(l.Editors, "")
	}
	if body, ok := versions[labelled].read(); ok && len(versions) < limit && l.Then != nil {
		l.Then.Body = body
	} else {
		l.Then = nil
	}
}
