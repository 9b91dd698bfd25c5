package text

import "slices"

// Within returns the names that are also in others, in their order.
func Within(names, others []string) []string { return sift(names, others, true) }

// Without returns the names that are not in others, in their order.
func Without(names, others []string) []string { return sift(names, others, false) }

func sift(names, others []string, keep bool) []string {
	set := map[string]bool{}
	for _, name := range others {
		set[name] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return set[name] != keep })
}
