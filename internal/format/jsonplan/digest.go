package jsonplan

import (
	"strconv"
	"strings"

	"ralph/internal/format/jsonedit"
)

// A strictness says which values a digest covers.
type strictness int

const (
	exact           strictness = iota
	withoutMarks               // leaves out what agents habitually touch
	withoutCounters            // and every count, such as 3, "3/5" or "60%"
)

const seed = 14695981039346656037

// digest sums a hash of each plain value and its path, so that neither layout
// nor the order of keys counts. It only has to notice an edit, not to withstand
// a forger: an agent's version of the plan is never kept.
func (f *file) digest(path uint64, node jsonedit.Node, level strictness) (sum uint64) {
	switch node.Kind() {
	case jsonedit.Object:
		for key, value := range node.Members() {
			switch {
			case level != exact && f.keys.of(key).volatile():
			case key == "text": // a step gets ticked by becoming {"text": …, "completed": true}
				sum += f.digest(path, value, level)
			default:
				sum += f.digest(mix(path, key), value, level)
			}
		}
	case jsonedit.Array:
		for value := range node.Elements() {
			path = mix(path, "[")
			sum += f.digest(path, value, level)
		}
	case jsonedit.Number:
		if level != withoutCounters {
			number, _ := strconv.ParseFloat(node.Text(), 64)
			sum = mix(path, strconv.FormatFloat(number, 'g', -1, 64))
		}
	default:
		if text := node.Text(); level != withoutCounters || strings.Trim(text, "0123456789./% ") != "" {
			sum = mix(path, text)
		}
	}
	return sum
}

// mix is FNV-1a and a last stir. Unlike hash/fnv, it goes on from a hash without allocating.
func mix(hash uint64, s string) uint64 {
	for i := range len(s) {
		hash = (hash ^ uint64(s[i])) * 1099511628211
	}
	return (hash ^ hash>>32) * 0x9e3779b97f4a7c15
}

func hexDigest(sum uint64) string { return strconv.FormatUint(sum, 16) }
