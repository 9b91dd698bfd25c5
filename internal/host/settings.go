package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"ralph/internal/text"
)

// isOurs reports whether a hook's command is ralph's, wherever the binary lies and with whatever flags.
func isOurs(command string) bool {
	return regexp.MustCompile(`^["']?(\S*/)?ralph["']? hook stop( [^;&|]*)?$`).MatchString(command)
}

// withHook returns a settings file with the stop hook in it, and every other byte as it was.
func (h Host) withHook(data []byte) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}\n")
	}
	return editSettings(data, func(root *hujson.Value, newline string) error {
		if h.event == cursorEvent && root.Find("/version") == nil {
			if err := add(root, "version", 1, newline, 0); err != nil {
				return err
			}
		}
		hooks, list := root.Find("/hooks"), root.Find("/hooks/"+h.event)
		switch {
		case hooks == nil:
			return add(root, "hooks", map[string][]any{h.event: {h.entry}}, newline, 0)
		case list == nil:
			return add(hooks, h.event, []any{h.entry}, newline, 1)
		case removeOurs(new(list.Clone())):
			return nil
		}
		return add(list, "", h.entry, newline, 2)
	})
}

// withoutHook undoes withHook. It returns nil if nothing of the person's is left.
func (h Host) withoutHook(data []byte) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return data, nil
	}
	bare := false
	data, err := editSettings(data, func(root *hujson.Value, _ string) error {
		if list := root.Find("/hooks/" + h.event); list != nil && removeOurs(list) {
			prune(root.Find("/hooks"), h.event)
			prune(root, "hooks")
			bare = slices.Contains([]string{"{}", `{"version":1}`}, squeezed(root.String()))
		}
		return nil
	})
	if bare {
		return nil, err
	}
	return data, err
}

func editSettings(data []byte, edit func(root *hujson.Value, newline string) error) ([]byte, error) {
	file, err := text.Decode(data)
	var root hujson.Value
	if err == nil {
		root, err = hujson.Parse(file.Text)
	}
	if err == nil {
		err = edit(&root, file.Newline())
	}
	if err != nil {
		return nil, fmt.Errorf("%w; mend that, and run this again", err)
	}
	return file.Encode(root.Pack())
}

// An entry is a member of an object, or an element of an array, which is both its first and its last value.
type entry struct{ first, last *hujson.Value }

// entries returns what a container holds, and the space before its closing bracket.
func entries(container *hujson.Value) (all []entry, closing *hujson.Extra) {
	switch c := container.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			all = append(all, entry{&c.Members[i].Name, &c.Members[i].Value})
		}
		return all, &c.AfterExtra
	case *hujson.Array:
		for i := range c.Elements {
			all = append(all, entry{&c.Elements[i], &c.Elements[i]})
		}
		return all, &c.AfterExtra
	}
	return nil, nil
}

// lastLine splits space before its last line end. Comments are in the first part.
func lastLine(space hujson.Extra) (before, line string) {
	i := bytes.LastIndexByte(space, '\n')
	if i < 0 {
		return string(space), ""
	}
	before = strings.TrimSuffix(string(space[:i]), "\r")
	return before, string(space[len(before):])
}

// add appends value to an object, or with no name to an array, laid out as its
// neighbours are. depth is the container's own.
func add(container *hujson.Value, name string, value any, newline string, depth int) error {
	object, isObject := container.Value.(*hujson.Object)
	array, isArray := container.Value.(*hujson.Array)
	if name != "" && !isObject || name == "" && !isArray {
		return errors.New("its hooks are not in the form that the host documents")
	}
	all, closing := entries(container)
	comments, end := lastLine(*closing)
	if end == "" && len(all) == 0 {
		end = newline + strings.Repeat("  ", depth)
	}
	data, err := json.Marshal(value)
	start := ""
	if end != "" {
		outer, step := end[:len(end)-len(strings.TrimLeft(end, " \t\r\n"))], "  "
		if len(all) > 0 {
			if _, line := lastLine(all[0].first.BeforeExtra); len(line) > len(outer) && strings.TrimSpace(line) == "" {
				step = line[len(outer):]
			}
		}
		data, err = json.MarshalIndent(value, "", step)
		start, *closing = comments+outer+step, hujson.Extra(end)
		data = bytes.ReplaceAll(data, []byte("\n"), []byte(outer+step))
	}
	added, parseErr := hujson.Parse(data)
	if len(all) > 0 && all[len(all)-1].last.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // which stands for a trailing comma
	}
	if isArray {
		added.BeforeExtra = hujson.Extra(start)
		array.Elements = append(array.Elements, added)
	} else {
		added.BeforeExtra = hujson.Extra(" ")
		object.Members = append(object.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: hujson.Extra(start), Value: hujson.String(name)}, Value: added})
	}
	return errors.Join(err, parseErr)
}

// remove takes out a container's entry, and keeps the comments before it.
func remove(container *hujson.Value, i int) {
	all, following := entries(container)
	if i+1 < len(all) {
		following = &all[i+1].first.BeforeExtra
	} else if i > 0 && all[i].last.AfterExtra == nil { // no trailing comma may be left
		*following = slices.Concat(all[i-1].last.AfterExtra, *following)
		all[i-1].last.AfterExtra = nil
	} else if i > 0 && all[i-1].last.AfterExtra == nil {
		all[i-1].last.AfterExtra = hujson.Extra{}
	}
	comments, line := lastLine(all[i].first.BeforeExtra)
	if _, next := lastLine(*following); next == "" && strings.Contains(comments, "//") {
		comments += line
	}
	*following = slices.Concat(hujson.Extra(comments), *following)
	switch c := container.Value.(type) {
	case *hujson.Object:
		c.Members = slices.Delete(c.Members, i, i+1)
	case *hujson.Array:
		c.Elements = slices.Delete(c.Elements, i, i+1)
	}
}

// removeOurs takes ralph's hooks out of a list of hooks, or of groups of them, and reports whether there were any.
func removeOurs(list *hujson.Value) (removed bool) {
	all, _ := entries(list)
	for i, e := range slices.Backward(all) {
		ours := false
		if command := e.last.Find("/command"); command != nil {
			literal, _ := command.Value.(hujson.Literal)
			ours = isOurs(literal.String())
		} else if group := e.last.Find("/hooks"); group != nil && removeOurs(group) {
			removed, ours = true, isEmpty(group)
		}
		if ours {
			remove(list, i)
			removed = true
		}
	}
	return removed
}

// prune removes an object's member of that name, if it holds nothing, not even a comment.
func prune(object *hujson.Value, name string) {
	all, _ := entries(object)
	if member := object.Find("/" + name); isEmpty(member) {
		remove(object, slices.IndexFunc(all, func(e entry) bool { return e.last == member }))
	}
}

func isEmpty(container *hujson.Value) bool {
	all, closing := entries(container)
	return len(all) == 0 && len(bytes.TrimSpace(*closing)) == 0
}
