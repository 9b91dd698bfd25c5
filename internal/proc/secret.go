package proc

import (
	"slices"
	"strings"
	"unicode"

	"ralph/internal/text"
)

// Secret is a value that must reach no log and no commit, and the variable it came from.
type Secret struct{ Name, Value string }

// The lengths from which a value can be told from ordinary text: one with digits
// or capitals in it, and one that is all small letters and punctuation.
const (
	minSecret = 8
	minPhrase = 12
)

var (
	// secretWords end a word of a secret's name: GITHUB_TOKEN, PGPASSWORD.
	secretWords = []string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHKEY"}
	// shortWords count only as whole words, and not alone: MYSQL_PWD, but not PWD or MONKEY.
	shortWords = []string{"KEY", "KEYS", "PASS", "PWD", "PW", "PAT", "AUTH", "AUTHORIZATION", "CREDS", "COOKIE", "DSN", "JWT", "BEARER", "WEBHOOK"}
	// settingWords end the name of something about a secret: PASSWORD_STORE_DIR.
	settingWords = []string{"DIR", "HOME", "TYPE", "MODE", "METHOD", "PROVIDER", "BACKEND", "STORE", "HELPER", "ENABLED", "DISABLED",
		"LIMIT", "LENGTH", "SIZE", "COUNT", "TTL", "TIMEOUT", "MS", "HOST", "PORT", "DOMAIN", "ENDPOINT", "REGION", "NAME", "USER", "USERNAME", "PREFIX"}
	// placeholders are the values that projects share in their examples and tests.
	placeholders = []string{"changeme", "change-me", "change_me", "placeholder", "password123", "12345678"}
)

// embedded matches a credential by its shape, and captures the secret part.
var embedded = text.Pattern(`://[^/\s:@]*:([^/\s]+)@` +
	`|(?i:\b(?:password|accountkey|access_token|api_?key)=)([^\s;&]+)` +
	`|(?i:\b(?:bearer|authorization: *basic) +)([\w.~+/=-]{16,})` +
	`|\b((?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)` +
	`|-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-]+)`)

// Secrets returns the secret-looking values of environ, kept by [Scrub] or not,
// that can be told from ordinary text. Of a URL that is its password.
func Secrets(environ []string) []Secret {
	var secrets []Secret
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		secrets = append(secrets, secretsOf(name, value)...)
	}
	return secrets
}

func looksSecret(name, value string) bool {
	return secretName(name) || embedded().MatchString(value)
}

func secretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || slices.Contains(settingWords, words[len(words)-1]) ||
		slices.Contains(words, "PUBLIC") || slices.Contains(words, "PUBLISHABLE") ||
		strings.HasPrefix(name, "GIT_CONFIG_KEY_") || listed(dropped, name) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return len(words) > 1 && slices.Contains(shortWords, word) ||
			slices.ContainsFunc(secretWords, func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

func secretsOf(name, value string) []Secret {
	var secrets []Secret
	add := func(value string) {
		if s := (Secret{name, strings.TrimSpace(value)}); distinctive(s.Value) && !slices.Contains(secrets, s) {
			secrets = append(secrets, s)
		}
	}
	if secretName(name) && !isPlace(name, value) {
		add(value)
	}
	for _, groups := range embedded().FindAllStringSubmatch(value, -1) {
		add(strings.Join(groups[1:], ""))
	}
	return secrets
}

// isPlace reports whether the value only says where something is: a path, or a
// URL that is not itself the credential, as a webhook's is.
func isPlace(name, value string) bool {
	if strings.Contains(value, "://") {
		return !strings.Contains(strings.ToUpper(name), "HOOK") && !strings.Contains(value, "@")
	}
	// Base64 may start with a slash too, but has no dot and many capitals.
	return listed([]string{"/*", "./*", "~/*"}, value) && (strings.Contains(value, ".") || value == strings.ToLower(value))
}

func distinctive(value string) bool {
	if slices.Contains(placeholders, strings.ToLower(value)) {
		return false
	}
	mixed := strings.ContainsFunc(value, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) })
	return len(value) >= minPhrase || mixed && len(value) >= minSecret
}
