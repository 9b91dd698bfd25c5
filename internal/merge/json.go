package merge

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// mergeJSON merges by keys and elements, as JSON's commas defeat a merge of lines. The layout is that of ours.
func mergeJSON(base, ours, theirs []string) ([]string, bool) {
	var docs [3]*hujson.Value
	for i, lines := range [][]string{base, ours, theirs} {
		if data := []byte(strings.Join(lines, "")); len(data) > 0 || i > 0 {
			doc, err := hujson.Parse(data)
			if err != nil || !doc.IsStandard() { // an edit of a comment would be lost
				return nil, false
			}
			docs[i] = &doc
		}
	}
	if docs[0] == nil && docs[1].Value.Kind() == '[' {
		docs[0] = &hujson.Value{Value: &hujson.Array{}}
	}
	if !mergeValue(docs[0], docs[1], docs[2]) {
		return nil, false
	}
	data := docs[1].Pack()
	return slices.Collect(strings.Lines(string(data))), json.Valid(data)
}

// compact returns a value without its spaces, and "" for nil.
func compact(v *hujson.Value) string {
	if v == nil {
		return ""
	}
	bare := v.Clone()
	bare.Minimize()
	return bare.String()
}

// mergeValue brings the changes of theirs into ours. base may be nil.
func mergeValue(base, ours, theirs *hujson.Value) bool {
	switch o, a, b := compact(base), compact(ours), compact(theirs); {
	case b == o || b == a:
		return true
	case a == o:
		ours.Value = theirs.Value
		return true
	case base == nil:
		// Two new arrays need not be lists that can grow: they may be commands, or sizes.
		base = &hujson.Value{Value: &hujson.Object{}}
	}
	if o, a, b, _, ok := allOf[*hujson.Object](base.Value, ours.Value, theirs.Value, ours.Value); ok {
		return mergeObject(o, a, b)
	}
	o, a, b, _, ok := allOf[*hujson.Array](base.Value, ours.Value, theirs.Value, ours.Value)
	return ok && mergeArray(o, a, b)
}

func keyOf(m hujson.ObjectMember) string {
	key, _ := m.Name.Value.(hujson.Literal)
	return key.String()
}

// members returns an object's values by key, and false if a key repeats.
func members(o *hujson.Object) (map[string]*hujson.Value, bool) {
	values := map[string]*hujson.Value{}
	for i, m := range o.Members {
		values[keyOf(m)] = &o.Members[i].Value
	}
	return values, len(values) == len(o.Members)
}

func mergeObject(base, ours, theirs *hujson.Object) bool {
	o, okO := members(base)
	a, okA := members(ours)
	b, okB := members(theirs)
	if !okO || !okA || !okB {
		return false
	}
	for key := range o {
		if a[key] == nil && b[key] != nil && compact(b[key]) != compact(o[key]) || b[key] == nil && a[key] != nil && compact(a[key]) != compact(o[key]) {
			return false // one side changed what the other removed
		}
	}
	for key := range b {
		if a[key] != nil && !mergeValue(o[key], a[key], b[key]) {
			return false
		}
	}
	byKey := func(x, y hujson.ObjectMember) int { return strings.Compare(keyOf(x), keyOf(y)) }
	sorted := slices.IsSortedFunc(ours.Members, byKey) && slices.IsSortedFunc(theirs.Members, byKey)
	var spaces []hujson.Extra
	merged := slices.DeleteFunc(slices.Clone(ours.Members), func(m hujson.ObjectMember) bool { return o[keyOf(m)] != nil && b[keyOf(m)] == nil })
	next := 0 // where a new key goes: after the one before it, and after those that only ours has
	for _, m := range theirs.Members {
		if key := keyOf(m); a[key] != nil {
			next = 1 + slices.IndexFunc(merged, func(our hujson.ObjectMember) bool { return keyOf(our) == key })
		} else if o[key] == nil {
			for next < len(merged) && b[keyOf(merged[next])] == nil {
				next++
			}
			merged, next = slices.Insert(merged, next, m), next+1
		}
	}
	if sorted {
		slices.SortFunc(merged, byKey)
	}
	for _, m := range ours.Members {
		spaces = append(spaces, m.Name.BeforeExtra)
	}
	for i := range merged {
		respace(&merged[i].Name, i, spaces)
	}
	ours.Members = merged
	return true
}

// respace gives the first entry the space that the first had, and a former first entry that of the others.
func respace(v *hujson.Value, i int, spaces []hujson.Extra) {
	switch {
	case len(spaces) == 0:
	case i == 0:
		v.BeforeExtra = spaces[0]
	case len(v.BeforeExtra) == 0 && len(spaces) > 1:
		v.BeforeExtra = spaces[1]
	case len(v.BeforeExtra) == 0:
		v.BeforeExtra = hujson.Extra(" ")
	}
}

// mergeArray treats each element as a line.
func mergeArray(base, ours, theirs *hujson.Array) bool {
	written := map[string]hujson.Value{}
	lines := func(array *hujson.Array) (all []string) {
		for _, v := range array.Elements {
			all = append(all, compact(&v))
			written[all[len(all)-1]] = v
		}
		return all
	}
	decoded := func(lines []string) (values []any) {
		_ = json.Unmarshal([]byte("["+strings.Join(lines, ",")+"]"), &values) // they were parsed as JSON
		return values
	}
	join := func(at place, a, b []string) ([]string, bool) {
		added := slices.DeleteFunc(slices.Clone(b), func(v string) bool { return slices.Contains(a, v) })
		// Several values that only partly agree may be flags with their arguments.
		return joinEntries(at, a, added, false), len(added) == len(b) || len(added) == 0 || !strings.HasPrefix(b[0], `"-`)
	}
	o, b, a := lines(base), lines(theirs), lines(ours)
	merged, ok := style{join: join}.merge(o, a, b)
	if !ok || !mergedAdditions(decoded(o), decoded(a), decoded(b), decoded(merged)) {
		return false
	}
	var spaces []hujson.Extra
	for _, v := range ours.Elements {
		spaces = append(spaces, v.BeforeExtra)
	}
	ours.Elements = make([]hujson.Value, len(merged))
	for i, line := range merged {
		ours.Elements[i] = written[line]
		respace(&ours.Elements[i], i, spaces)
	}
	return true
}
