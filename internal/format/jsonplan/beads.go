package jsonplan

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"ralph/internal/format/jsonedit"
	"ralph/internal/plan"
)

// isNoIssue reports whether a record of an export is something else, such as a memory or a deleted issue.
func isNoIssue(record jsonedit.Node) bool {
	kind := record.Get("_type")
	return kind.Exists() && kind.Text() != "issue" || record.Get("status").Text() == "tombstone"
}

// links returns the ids to which an issue has a dependency of one of the types.
func links(issue jsonedit.Node, types ...string) (ids []string) {
	for link := range issue.Get("dependencies").Elements() {
		if slices.Contains(types, link.Get("type").Text()) {
			ids = append(ids, link.Get("depends_on_id").Text())
		}
	}
	return ids
}

// readBeads reads the dependencies that keep an issue from being ready. Links such as "related" do not.
func readBeads(f *file, p *plan.Plan) {
	parents := make([][]string, len(p.Items))
	for i, e := range f.list.entries {
		p.Items[i].DependsOn = links(e.node, "blocks", "conditional-blocks", "waits-for", "")
		parents[i] = links(e.node, "parent-child")
	}
	p.DropUnknownDependencies()
	p.Nest(parents)
}

// followBeads closes an epic with the last of its children, and writes the
// times without which Beads would refuse an issue, or take its own copy for the newer.
func followBeads(f *file, states map[int]plan.State) {
	var fs fields
	was := make([]plan.State, len(f.list.entries))
	children := map[string][]int{}
	for i, e := range f.list.entries {
		fs.read(f.keys, e.node)
		was[i] = fs.state()
		for _, parent := range links(e.node, "parent-child") {
			children[parent] = append(children[parent], i)
		}
	}
	closes := func(i int) bool { return states[i] == plan.Done }
	waits := func(i int) bool { return !closes(i) && (states[i] != "" || was[i] != plan.Done) }
	for again := true; again; { // an epic may be in another
		again = false
		for i, e := range f.list.entries {
			own := children[e.node.Get("id").Text()]
			if e.node.Get("issue_type").Text() == "epic" && was[i] == plan.Open && states[i] == "" &&
				slices.ContainsFunc(own, closes) && !slices.ContainsFunc(own, waits) {
				states[i], again = plan.Done, true
				e.node.Set("status", `"closed"`)
			}
		}
	}
	now := jsonedit.Quote(time.Now().UTC().Format(time.RFC3339))
	for i := range states {
		switch issue := f.list.entries[i].node; {
		case closes(i) == (was[i] == plan.Done):
		case closes(i):
			issue.Set("updated_at", now)
			issue.Set("closed_at", now)
		default:
			issue.Set("updated_at", now)
			issue.Set("closed_at", "null")
		}
	}
}

// newIssue writes an issue as Beads exports one. Its lowest priority is 4.
func newIssue(f *file, item plan.AddItem) []jsonedit.Member {
	now := jsonedit.Quote(time.Now().UTC().Format(time.RFC3339))
	members := []jsonedit.Member{
		{Key: "id", Literal: jsonedit.Quote(issueID(f, item.Title))}, {Key: "title", Literal: jsonedit.Quote(item.Title)},
		{Key: "description", Literal: jsonedit.Quote(item.Body)}, {Key: "status", Literal: `"open"`}, {Key: "priority", Literal: "4"},
		{Key: "issue_type", Literal: `"task"`}, {Key: "created_at", Literal: now}, {Key: "updated_at", Literal: now},
	}
	if n := len(f.list.entries); n > 0 && f.list.entries[n-1].node.Get("_type").Exists() {
		members = slices.Insert(members, 0, jsonedit.Member{Key: "_type", Literal: `"issue"`})
	}
	return members
}

// issueID returns the next number where issues are numbered, and else a hash, after
// the project's prefix. A deleted issue keeps its id.
func issueID(f *file, title string) string {
	var ids []string
	prefix, size, counted := "", 3, true
	for record := range f.list.node.Elements() {
		id, _, _ := strings.Cut(record.Get("id").Text(), ".") // a child's id is its parent's and a number
		if dash := strings.LastIndexByte(id, '-'); dash >= 0 {
			ids, counted = append(ids, id), counted && strings.Trim(id[dash+1:], "0123456789") == ""
			if prefix == "" || len(id[:dash+1]) <= len(prefix) {
				prefix, size = id[:dash+1], min(max(size, len(id)-dash-1), 8)
			}
		}
	}
	if next, _ := plan.NextID(ids); counted && next != "" {
		return next
	}
	for sum := sha256.Sum256([]byte(title)); ; sum = sha256.Sum256(sum[:]) {
		if id := cmp.Or(prefix, "bd-") + hex.EncodeToString(sum[:])[:size]; !slices.Contains(ids, id) {
			return id
		}
		size = min(size+1, 2*len(sum))
	}
}
