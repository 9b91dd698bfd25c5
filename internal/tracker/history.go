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

// record applies an event that added or removed the label. Events may come in any order. If the latest is a removal,
// the server does not list the current labelling yet, and By is empty.
func (l *Labelling) record(id int64, by string, at time.Time, added bool) {
	if id < l.ID {
		return
	}
	if l.ID, l.By, l.At = id, by, at; !added {
		l.By = ""
	}
}

// later reports whether an edit may have followed the label. Some servers count in whole seconds.
func (l *Labelling) later(edit time.Time) bool { return !edit.Before(l.At.Truncate(time.Second)) }

// undoRename reverts a change of the title that followed the label. Call it for the newest change first.
func (l *Labelling) undoRename(at time.Time, by, from string) {
	if l.later(at) {
		l.Editors = append(l.Editors, by)
		if l.Then != nil {
			l.Then.Title = from
		}
	}
}

// undoEdits reverts the edits of the body that followed the label. versions is newest first, and ends with the original
// text. If it has limit entries, the server may have dropped the labelled version.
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
