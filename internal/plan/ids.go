package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/text"
)

var (
	// numbered takes apart an id that ends in a number, such as US-007, 2.1 or 7a.
	numbered = text.Pattern(`^(.*?)(\d{1,15})[a-zA-Z]?$`)
	family   = text.Pattern(`^\D*`)
)

// NextID returns the id that goes on from ids, and the index of the one that it is
// modelled on: T010 after T009, 2.4 after 2.3, but 3 after 2 and 2.3. If most ids end
// in no number it returns "".
func NextID(ids []string) (id string, model int) {
	highest, members, total := map[string]int{}, map[string]int{}, 0
	for _, id := range ids {
		if m := numbered().FindStringSubmatch(id); m != nil {
			n, _ := strconv.Atoi(m[2]) // it has few enough digits
			highest[m[1]] = max(highest[m[1]], n)
			members[family().FindString(id)]++
			total++
		}
	}
	if total == 0 || 2*total < len(ids) {
		return "", 0
	}
	usual := func(id string) bool { return 2*members[family().FindString(id)] > total }
	mixed := !slices.ContainsFunc(ids, usual)
	model = lastIndex(ids, func(id string) bool { return numbered().MatchString(id) && (mixed || usual(id)) })
	m := numbered().FindStringSubmatch(ids[model])
	for strings.HasSuffix(m[1], ".") {
		parent := numbered().FindStringSubmatch(strings.TrimSuffix(m[1], "."))
		if parent == nil {
			break
		}
		above := lastIndex(ids, func(id string) bool {
			other := numbered().FindStringSubmatch(id)
			return other != nil && other[1] == parent[1]
		})
		if above < 0 {
			break
		}
		n, _ := strconv.Atoi(parent[2]) // it has few enough digits
		m, model, highest[parent[1]] = parent, above, max(highest[parent[1]], n)
	}
	return fmt.Sprintf("%s%0*d", m[1], len(m[2]), highest[m[1]]+1), model
}

func lastIndex(list []string, match func(string) bool) int {
	for i, s := range slices.Backward(list) {
		if match(s) {
			return i
		}
	}
	return -1
}

// SlugID returns an id made of a title's first words, that is none of ids.
func SlugID(title string, ids []string) string {
	words := strings.Split(strings.ToLower(text.Slug(title)), "-")
	stem := strings.Join(words[:min(len(words), 5)], "-")
	if stem == "" {
		stem = "item"
	}
	id := stem
	for n := 2; slices.Contains(ids, id); n++ {
		id = stem + "-" + strconv.Itoa(n)
	}
	return id
}
