package merge

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"
)

// settings is a format that can be decoded. Its lines are joined in several ways, and a
// result counts only if it decodes to exactly the values that the two sides gave.
type settings func(text string) (any, error)

func decodeTOML(text string) (doc any, err error) {
	err = toml.Unmarshal([]byte(text), &doc)
	return doc, err
}

func decodeYAML(text string) (any, error) {
	var docs []any
	for d := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc any
		if err := d.Decode(&doc); errors.Is(err, io.EOF) && docs == nil {
			return []any{nil}, nil // one document, which both sides may fill
		} else if errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
}

func (decode settings) merge(base, ours, theirs []string) ([]string, bool) {
	var values [3]any
	for i, lines := range [][]string{base, ours, theirs} {
		var err error
		if values[i], err = decode(strings.Join(lines, "")); err != nil {
			return nil, false
		}
	}
	inOrder := func(at place, a, b []string) ([]string, bool) { return joinEntries(at, a, b, false), true }
	swapped := func(_ place, a, b []string) ([]string, bool) { return slices.Concat(b, a), true }
	for _, s := range []style{
		{join: inOrder}, {join: inOrder, reshapes: true}, {join: style{join: inOrder}.joinAfterComma, reshapes: true}, {join: swapped},
	} {
		s.entries = true
		if lines, ok := s.merge(base, ours, theirs); ok {
			if got, err := decode(strings.Join(lines, "")); err == nil && isMerge(values[0], values[1], values[2], got) {
				return lines, true
			}
		}
	}
	return nil, false
}

// isMerge reports whether got has all the changes of both sides, and no other.
func isMerge(base, ours, theirs, got any) bool {
	switch {
	case reflect.DeepEqual(base, theirs) || reflect.DeepEqual(ours, theirs):
		return reflect.DeepEqual(got, ours)
	case reflect.DeepEqual(base, ours):
		return reflect.DeepEqual(got, theirs)
	}
	if o, a, b, m, ok := allOf[map[string]any](base, ours, theirs, got); ok {
		for _, side := range []map[string]any{a, b, m} {
			for key := range side {
				if !isMerge(o[key], a[key], b[key], m[key]) {
					return false
				}
			}
		}
		return true
	}
	o, a, b, m, ok := allOf[[]any](base, ours, theirs, got)
	return ok && (mergedInPlace(o, a, b, m) || mergedAdditions(o, a, b, m))
}

// allOf returns the values as one type, if they have it. base may be absent.
func allOf[T any](base, ours, theirs, got any) (o, a, b, m T, ok bool) {
	o, okO := base.(T)
	a, okA := ours.(T)
	b, okB := theirs.(T)
	m, okM := got.(T)
	return o, a, b, m, (okO || base == nil) && okA && okB && okM
}

// mergedInPlace is isMerge for lists in which only what is inside the elements has changed.
func mergedInPlace(base, ours, theirs, got []any) bool {
	ok := len(base) == len(got) && len(ours) == len(got) && len(theirs) == len(got)
	for i := 0; ok && i < len(got); i++ {
		ok = isMerge(base[i], ours[i], theirs[i], got[i])
	}
	return ok
}

// mergedAdditions is isMerge for lists that have gained or lost whole elements.
func mergedAdditions(base, ours, theirs, got []any) bool {
	ourNew, theirNew := without(ours, base), without(without(theirs, base), without(ours, base))
	ourGone, theirGone := without(base, ours), without(base, theirs)
	if len(without(ourGone, theirGone)) < len(ourGone) || anyNamesake(ourNew, theirNew) { // both changed one element
		return false
	}
	want := slices.Concat(without(ours, theirGone), theirNew)
	return len(want) == len(got) && len(without(want, got)) == 0
}

// without returns list less one element for each of others.
func without(list, others []any) []any {
	list = slices.Clone(list)
	for _, other := range others {
		if i := slices.IndexFunc(list, func(v any) bool { return reflect.DeepEqual(v, other) }); i >= 0 {
			list = slices.Delete(list, i, i+1)
		}
	}
	return list
}

// anyNamesake reports whether a record of a has the name or number of one of b.
func anyNamesake(a, b []any) bool {
	for _, x := range a {
		for _, y := range b {
			one, _ := x.(map[string]any)
			other, _ := y.(map[string]any)
			for _, key := range []string{"id", "idx", "key", "name", "slug"} {
				if one[key] != nil && reflect.DeepEqual(one[key], other[key]) {
					return true
				}
			}
		}
	}
	return false
}
