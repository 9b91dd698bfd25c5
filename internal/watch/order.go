package watch

import (
	"slices"
	"strconv"
	"strings"

	"ralph/internal/text"
)

// levels are the names of priorities, the most urgent first. An issue with none has the empty one.
var levels = [][]string{
	{"0", "critical", "urgent", "highest", "blocker"},
	{"1", "high", "important"},
	{"2", "medium", "normal"},
	{""},
	{"3", "low"},
	{"4", "lowest"},
}

// priorityLabel matches P1, priority/high, "priority: 1", priority::low, "high priority" and urgent.
var priorityLabel = text.Pattern(`^(?:p(\d)|prio(?:rity)?[\W_]*p?([a-z\d]+).*|([a-z]+)[\W_]+prio(?:rity)?|(critical|urgent))$`)

// rank returns the place in levels of the most urgent of the labels that give a priority.
func rank(labels []string) int {
	levelOf := func(name string) int {
		return slices.IndexFunc(levels, func(names []string) bool { return slices.Contains(names, name) })
	}
	var found []int
	for _, label := range labels {
		if m := priorityLabel().FindStringSubmatch(strings.ToLower(label)); m != nil && levelOf(strings.Join(m[1:], "")) >= 0 {
			found = append(found, levelOf(strings.Join(m[1:], "")))
		}
	}
	if found == nil {
		return levelOf("")
	}
	return slices.Min(found)
}

var (
	dependency = text.Pattern(`(?im)(?:^[\W\d]*|[.;] )(?:blocked by|depends on)\W*?((?:#\d{1,9}\b(?:[ ,]|and )*)+)`)
	digits     = text.Pattern(`\d+`)
)

// maxNamed is how many issues one may name as its blockers. Each costs a request.
const maxNamed = 20

// namedBlockers returns the issues that a text names, as in "Blocked by #3 and #4".
func namedBlockers(body string) (numbers []int) {
	for _, m := range dependency().FindAllStringSubmatch(body, -1) {
		for _, number := range digits().FindAllString(m[1], -1) {
			if n, _ := strconv.Atoi(number); !slices.Contains(numbers, n) && len(numbers) < maxNamed {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}
