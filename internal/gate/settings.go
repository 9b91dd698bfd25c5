package gate

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	checkers  = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Checkers })
	sectioned = ecosystem.Gather(func(e *ecosystem.Ecosystem) ecosystem.Names { return e.Sectioned })
	selectors = ecosystem.Gather(func(e *ecosystem.Ecosystem) []ecosystem.Selector { return e.Selectors })
)

// setting returns the part for a file that may configure one of the gate's tools. given says that a flag names the
// file.
func (c comparison) setting(file string, given bool) Part {
	name := path.Base(file)
	for _, s := range selectors {
		if s.Files.Match(name) && slices.ContainsFunc(s.Tools, c.uses) {
			return c.mixed(file, Setting, func(_, old, now string) string { return keysAsTheyWere(s.Keys, old, now) })
		}
	}
	switch {
	case sectioned.Match(name) && !c.uses(stem(file)):
		return c.mixed(file, Setting, c.sectionsAsTheyWere)
	case given || c.isSetting(file):
		return Part{Path: file, Role: Setting}
	}
	return Part{}
}

func (c comparison) uses(tool string) bool { return c.tools[tool] || c.tools[tool+"-lint"] }

var settingsSuffix = text.Pattern(`(rc|ignore|[cC]onfig|file)$`)

// isSetting reports whether a file is named after a checker of the gate, or lies beside a script of the gate and shares its name.
func (c comparison) isSetting(file string) bool {
	owner := settingsSuffix().ReplaceAllString(stem(file), "")
	if ecosystem.IsTestData(file) || owner == stem(file) && !configFile().MatchString(file) && path.Base(file)[0] != '.' {
		return false
	}
	for script, role := range c.files {
		if role == Script && path.Dir(script) == path.Dir(file) && stem(script) == owner && !ecosystem.IsTest(file) {
			return true
		}
	}
	return checkers.Match(owner) && c.uses(owner)
}

// keysAsTheyWere gives the keys that match a pattern their old values, and removes
// those that are new, in JSON, JavaScript, TOML, YAML or INI.
func keysAsTheyWere(keys, old, now string) string {
	setting := regexp.MustCompile(`(?m)(^[ \t]*|[{,][ \t]*)(["']?(` + keys + `)["']?(?:[ \t]*[:=][ \t]*| ")(?:\[[^\]]*\]|[^\n,}]*))`)
	was := setting.FindAllStringSubmatch(old, -1)
	for _, m := range slices.Backward(setting.FindAllStringSubmatchIndex(now, -1)) {
		head, pair, key, tail := now[:m[4]], now[m[4]:m[5]], now[m[6]:m[7]], now[m[5]:]
		if slices.ContainsFunc(was, func(w []string) bool { return w[2] == pair }) {
			continue
		}
		if i := slices.IndexFunc(was, func(w []string) bool { return w[3] == key }); i >= 0 {
			now = head + was[i][2] + tail
		} else {
			now = head + strings.TrimPrefix(tail, ",")
		}
	}
	return now
}

var sectionHeader = text.Pattern(`(?m)^\[+(?:tool[.:])?([\w-]*)[^\n=,]*\]`)

// sectionsAsTheyWere puts back the sections of the gate's checkers in a TOML or INI file.
func (c comparison) sectionsAsTheyWere(_, old, now string) string {
	split := func(source string) (checks, rest string) {
		for _, m := range slices.Backward(sectionHeader().FindAllStringSubmatchIndex(source, -1)) {
			if tool := source[m[2]:m[3]]; checkers.Match(tool) && c.uses(tool) {
				checks = strings.TrimSpace(source[m[0]:]) + "\n" + checks
			} else {
				rest = source[m[0]:] + rest
			}
			source = source[:m[0]]
		}
		return checks, source + rest
	}
	was, _ := split(old)
	if is, rest := split(now); is != was {
		return rest + "\n" + was
	}
	return now
}

// packageAsItWas puts back, in a package.json, the scripts that the gate runs, its
// checkers' keys and any workspace that was dropped. Dependencies stay as they are.
func (c comparison) packageAsItWas(file, old, now string) string {
	type object = map[string]json.RawMessage
	var was, is, oldScripts, scripts object
	tasks := c.tasks[path.Dir(file)]
	inUse := len(tasks) > 0 || slices.ContainsFunc(c.dirs, func(d ecosystem.Dir) bool { return d.Path == path.Dir(file) })
	switch {
	case !inUse || now == "" && path.Dir(file) != c.dirs[len(c.dirs)-1].Path: // a workspace may be removed or renamed
		return now
	case json.Unmarshal([]byte(now), &is) != nil || is == nil:
		if len(tasks) == 0 {
			return now
		}
		return old
	}
	// Invalid JSON counts as having no scripts.
	_ = json.Unmarshal([]byte(old), &was)
	_, _ = json.Unmarshal(was["scripts"], &oldScripts), json.Unmarshal(is["scripts"], &scripts)
	changed := false
	revert := func(from, to object, key string) {
		if !slices.Equal(strings.Fields(string(from[key])), strings.Fields(string(to[key]))) {
			if to[key], changed = from[key], true; from[key] == nil {
				delete(to, key)
			}
		}
	}
	reverted := object{}
	maps.Copy(reverted, scripts)
	for _, task := range tasks {
		for _, name := range []string{"pre" + task, task, "post" + task} {
			revert(oldScripts, reverted, name)
		}
	}
	for tool := range c.tools {
		if checkers.Match(tool) {
			revert(was, is, tool)
			revert(was, is, tool+"Config")
		}
	}
	var oldMembers, members []string
	if json.Unmarshal(was["workspaces"], &oldMembers) == nil && len(c.tasks) > 0 {
		_ = json.Unmarshal(is["workspaces"], &members) // anything but a list has none
		for _, member := range oldMembers {
			if !slices.Contains(members, member) && c.after.Sub(path.Dir(file)).Has(path.Join(member, "package.json")) {
				members, changed = append(members, member), true
				is["workspaces"], _ = json.Marshal(members)
			}
		}
	}
	if len(reverted)+len(scripts) > 0 {
		is["scripts"], _ = json.Marshal(reverted)
	}
	if encoded, err := json.MarshalIndent(is, "", "  "); changed && err == nil {
		return string(encoded) + "\n"
	} else if changed {
		return old
	}
	return now
}
