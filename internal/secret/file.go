package secret

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ralph/internal/text"
)

var (
	envFile = text.Pattern(`(?i)^\.env|\.env$|^\.dev\.vars`)
	// settingsFile holds names and values, and no prose or code.
	settingsFile = text.Pattern(`(?i)^\.\w+rc$|\.(jsonc?|ya?ml|toml|ini|cfg|conf|config|properties|tfvars|xml)$|^credentials$`)
	// valueFile holds one secret and nothing else.
	valueFile = text.Pattern(`(?i)\.(key|token|secret)$|(^|[._-])(token|secret|password|pass)(\.txt)?$`)
	keyStore  = text.Pattern(`(?i)\.(p12|pfx|jks|keystore)$`)

	// key matches a name with what leads to its value, in most formats: name=, "name":, <name>, --name.
	key = text.Pattern(`(--\w[\w-]*)["']?(?:=|,?\s+)|(\w[\w.-]*)["']?[ \t]*(?::=|=>|[:=>])[ \t]*|\b(password)[ \t]+`)
	// lineStart is what may come before the first name on a line.
	lineStart = text.Pattern(`^[ \t#\x{feff}]*(export +)?$`)
	// reference matches a value that stands for another: ${TOKEN}, <your key>, your-key-here.
	reference = text.Pattern(`^[$<{\[%]|\$[{(]|\{\{|^(op|env|file|vault):|^[A-Z]+(_[A-Z]+)+$|(?i:^your|[_-]here$|x{6}|\.\.\.|\*\*\*)`)
	// generated matches an unbroken run of letters and digits, as a machine makes them.
	generated = text.Pattern(`[A-Za-z0-9+]{16,}`)
)

// InFile returns the secrets in a file of any format, comments included. In a .env file, a secret-sounding name is
// enough. Elsewhere the name must be clearer or the value must look generated, because a false match would refuse
// honest work.
func InFile(file string, content []byte) []Secret {
	name, all := path.Base(file), string(content)
	var found list
	switch whole := strings.TrimSpace(all); {
	case keyStore().MatchString(name) && len(all) >= 256:
		return []Secret{{name, all[len(all)/2:][:32]}} // a sample, enough to recognise a copy
	case strings.Contains(all, "\x00"):
		return nil
	case valueFile().MatchString(name) && !strings.ContainsAny(whole, " \n"):
		found.add(name, whole)
	}
	env, settings := envFile().MatchString(name), settingsFile().MatchString(name)
	add := func(name, value string, sure bool) {
		known := slices.ContainsFunc(found, func(s Secret) bool { return s.Value == strings.TrimSpace(value) })
		if !known && (looksGenerated(value) && !strings.Contains(value, "${") || sure && !reference().MatchString(value)) {
			found.add(name, value)
		}
	}
	for _, at := range key().FindAllStringSubmatchIndex(all, -1) {
		label := strings.TrimPrefix(captured(all, at), "--")
		parts := words(label)
		if !knownNames().MatchString(label) && (aboutSecret(label, parts) || !hasSecretWord(parts) && !hasShortWord(parts)) {
			continue
		}
		line := strings.LastIndexByte(all[max(0, at[0]-80):at[0]], '\n') + 1 + max(0, at[0]-80)
		value := valueAt(all[at[1]:], env && lineStart().MatchString(all[line:at[0]]))
		if !isPlace(label, value) {
			add(label, value, env && secretName(label) || settings && (hasSecretWord(parts[len(parts)-1:]) || strings.HasSuffix(strings.Join(parts, ""), "APIKEY")))
		}
	}
	for _, at := range embedded().FindAllStringSubmatchIndex(all, -1) {
		label, _, _ := strings.Cut(strings.TrimPrefix(all[strings.LastIndexByte(all[:at[0]], '\n')+1:at[0]], "export "), "=")
		if !env || strings.ContainsAny(label, " :\"'") {
			label = ""
		}
		add(cmp.Or(label, "a secret in "+name), captured(all, at), env || settings)
	}
	return found
}

// patternWords mark a file as a template, or as code.
var patternWords = strings.Fields("example examples sample template tmpl tpl dist defaults schema js mjs ts md")

// IsPattern reports whether a file is named as a template or as code, like .env.example and .env.js.
func IsPattern(file string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(path.Base(file)), "."), func(word string) bool { return slices.Contains(patternWords, word) })
}

// IsEnvFile reports whether a file is .env, or one such as .env.local.
func IsEnvFile(file string) bool {
	return strings.HasPrefix(strings.ToLower(path.Base(file))+".", ".env.") && !IsPattern(file)
}

// Variables returns what a .env file sets, by name.
func Variables(content []byte) map[string]string {
	variables := map[string]string{}
	all := strings.TrimPrefix(string(content), "\ufeff")
	for _, at := range assignment().FindAllStringSubmatchIndex(all, -1) {
		variables[captured(all, at)] = valueAt(all[at[1]:], true)
	}
	return variables
}

var assignment = text.Pattern(`(?m)^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*`)

// captured returns the first group that took part in a match.
func captured(s string, at []int) string {
	for i := 2; i < len(at); i += 2 {
		if at[i] >= 0 {
			return s[at[i]:at[i+1]]
		}
	}
	return ""
}

// valueAt returns the value that s starts with: a quoted string, or else one word. With wholeLine set, an unquoted
// value runs to a comment or the end of the line.
func valueAt(s string, wholeLine bool) string {
	if s != "" && strings.Contains("\"'`", s[:1]) {
		if value, _, closed := strings.Cut(s[1:], s[:1]); closed && (wholeLine || !strings.Contains(value, "\n")) {
			return value
		}
		s = s[1:]
	}
	s, _, _ = strings.Cut(s, "\n")
	if wholeLine {
		s, _, _ = strings.Cut(s, " #")
	} else if end := strings.IndexAny(s, " \t\"'`<,;&)\\"); end >= 0 {
		s = s[:end]
	}
	return strings.TrimSpace(s)
}

// looksGenerated reports whether value is a UUID, or has a long run of letters mixed with digits.
func looksGenerated(value string) bool {
	return uuid().MatchString(value) || slices.ContainsFunc(generated().FindAllString(value, -1), func(run string) bool {
		digits := len(run) - len(strings.Map(dropDigit, run))
		return digits >= 2 && digits < len(run)
	})
}

var uuid = text.Pattern(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func dropDigit(r rune) rune {
	if r >= '0' && r <= '9' {
		return -1
	}
	return r
}
