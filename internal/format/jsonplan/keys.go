package jsonplan

import (
	"slices"
	"strings"
)

// A role is what a key of an item means, whichever tool named it.
type role int

const (
	unknown role = iota // shown to the agent, and not the agent's to change
	id
	title
	criteria
	priority
	dependsOn
	allowedPaths
	verify
	allow
	issue
	recurring
	// An agent may touch all that follow: the engine drops those edits.
	flag     // done when it is exactly true
	weakFlag // the same, but only where there is no flag; it may also hold a date
	status
	blocked
	cancelled
	notes
	attempts
	remark // shown to the agent
	stamp  // bookkeeping, not shown
	roles
)

// spellings lists each role's keys as fold leaves them, the preferred one first.
var spellings = [roles][]string{
	id:           {"id", "storyid", "taskid", "featureid"},
	title:        {"title", "name", "story", "text", "task", "feature", "description", "summary"},
	criteria:     {"acceptancecriteria", "acceptance", "criteria", "steps", "tasks", "verification"},
	priority:     {"priority"},
	dependsOn:    {"dependson", "dependencies", "deps", "depends", "blockedby"},
	allowedPaths: {"allowedpaths"},
	verify:       {"verify"},
	allow:        {"allow"},
	issue:        {"issue"},
	recurring:    {"recurring"},
	flag:         {"passes", "done", "tested"},
	weakFlag:     {"completed", "complete", "passed", "passing"},
	status:       {"status"},
	blocked:      {"blocked"},
	cancelled:    {"cancelled", "canceled", "skipped"},
	notes:        {"regressionnotes"},
	attempts:     {"attemptcount", "attempts"},
	remark:       {"notes", "note", "completionnotes", "implementationnotes", "learnings", "evidence", "reason", "blockedreason"},
	stamp:        {"inprogress", "updated", "lastupdated", "lastmodified", "timestamp", "completeddate", "commit"},
}

// A meaning is a key's role, and its place among the role's spellings.
type meaning struct {
	role role
	rank int
}

func (m meaning) volatile() bool { return m.role >= flag }

// A glossary remembers what the keys of one file mean.
type glossary map[string]meaning

func (g glossary) of(key string) meaning {
	m, known := g[key]
	if known {
		return m
	}
	if strings.HasSuffix(key, "edAt") || strings.HasSuffix(key, "ed_at") {
		m.role = stamp
	}
	folded := fold(key)
	for r, keys := range spellings {
		if rank := slices.Index(keys, folded); rank >= 0 {
			m = meaning{role(r), rank}
		}
	}
	g[key] = m
	return m
}

// fold makes dependsOn, depends_on and "Depends on" one word.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(word))
}
