// Package secret finds secrets in variables and files, and masks them in text.
package secret

import (
	"slices"
	"strings"
	"unicode"

	"ralph/internal/text"
)

// Secret is a value that must reach no log and no commit, and the name that it had.
type Secret struct{ Name, Value string }

// Withheld replaces the value of a secret variable that must not be left unset.
const Withheld = "withheld-by-ralph"

// The shortest values that can be told from ordinary text: minMixed with digits or capitals, and minPhrase without.
const (
	minMixed  = 8
	minPhrase = 12
)

var (
	// secretWords end a word of a secret's name: GITHUB_TOKEN, PGPASSWORD.
	secretWords = strings.Fields("TOKEN SECRET SECRETS PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY ACCESSKEY SECRETKEY PRIVATEKEY AUTHKEY MNEMONIC")
	// shortWords count only as whole words, and not alone: MYSQL_PWD, but not PWD or MONKEY.
	shortWords = strings.Fields("KEY KEYS PASS PWD PW PAT AUTH AUTHORIZATION CREDS COOKIE DSN JWT BEARER WEBHOOK")
	// settingWords end the name of something about a secret: PASSWORD_STORE_DIR.
	settingWords = strings.Fields(`DIR HOME TYPE MODE METHOD PROVIDER BACKEND STORE HELPER ENABLED DISABLED LIMIT LENGTH SIZE COUNT TTL TIMEOUT MS
		HOST PORT DOMAIN ENDPOINT REGION NAME USER USERNAME PREFIX ALGORITHM ISSUER AUDIENCE SCOPE SCOPES EXPIRY EXPIRES EXPIRATION LIFETIME DRIVER STRATEGY`)
	// knownNames hold a secret, though no word says so. The first two unlock a password manager.
	knownNames = text.Pattern(`^(BW_SESSION|OP_SESSION(_.*)?|OTEL_EXPORTER_.*_HEADERS|.*_CUSTOM_HEADERS|.*SEED_PHRASE)$`)

	// placeholders are the values that projects share in their examples and tests.
	placeholders = []string{"changeme", "change-me", "change_me", "placeholder", "password123", "12345678", Withheld}
	// harmless matches a switch, a small number, a duration, and the usual stand-ins for a login.
	harmless = text.Pattern(`(?i)^(|true|false|yes|no|on|off|none|\d{1,3}|\d{1,4}(ms|[smhd])|test|testing|dummy|fake)$`)
)

// embedded matches a credential by its shape, and captures the secret part.
var embedded = text.Pattern(`://[^/\s:@]*:([^/\s]+)@` +
	`|(?i:\b(?:password|accountkey|access_token|api_?key)=)([^\s;&"']+)` +
	`|(?i:\b(?:bearer|authorization"?: *"?basic) +)([\w.~+/=-]{16,})` +
	`|\b((?:sk-|[sr]k_live_|[sr]k_test_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AIza|AGE-SECRET-KEY-|ops_eyJ)[\w-]{20,}|(?:npm|hf)_[A-Za-z0-9]{30,}` +
	`|(?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)` +
	`|-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-]+)`)

// Is reports whether a variable looks as if it holds a secret, or leads to one.
func Is(name, value string) bool {
	return secretName(name) && !isSetting(name, value) || embedded().MatchString(value) || bundlerLogin(name, value) != ""
}

// InEnv returns the secrets in environ that are long enough to be told from ordinary text. For a URL, the secret is its
// password.
func InEnv(environ []string) []Secret {
	var found list
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if secretName(name) && !isPlace(name, value) {
			found.add(name, value)
		}
		found.add(name, bundlerLogin(name, value))
		for _, groups := range embedded().FindAllStringSubmatch(value, -1) {
			found.add(name, strings.Join(groups[1:], ""))
		}
	}
	return found
}

type list []Secret

func (l *list) add(name, value string) {
	if s := (Secret{name, strings.TrimSpace(value)}); distinctive(s.Value) && !slices.Contains(*l, s) {
		*l = append(*l, s)
	}
}

// words splits a name into its words, in capitals: at anything but a letter, and as in camelCase.
func words(name string) []string {
	return strings.FieldsFunc(strings.ToUpper(hump().ReplaceAllString(name, "$1 $2")), func(r rune) bool { return !unicode.IsLetter(r) })
}

var hump = text.Pattern(`([a-z])([A-Z])`)

func secretName(name string) bool {
	parts := words(name)
	return knownNames().MatchString(name) || !aboutSecret(name, parts) && (hasSecretWord(parts) || len(parts) > 1 && hasShortWord(parts))
}

// aboutSecret reports whether the name is that of a setting, whatever other words it has.
func aboutSecret(name string, parts []string) bool {
	return len(parts) == 0 || slices.Contains(settingWords, parts[len(parts)-1]) || slices.Contains(parts, "PUBLIC") || slices.Contains(parts, "PUBLISHABLE") ||
		strings.HasPrefix(name, "GIT_CONFIG_KEY_") || name == "SSH_AUTH_SOCK"
}

func hasSecretWord(parts []string) bool {
	return slices.ContainsFunc(parts, func(word string) bool {
		return slices.ContainsFunc(secretWords, func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

func hasShortWord(parts []string) bool {
	return slices.ContainsFunc(parts, func(word string) bool { return slices.Contains(shortWords, word) })
}

// isSetting reports whether a variable with a secret-sounding name clearly holds no secret, as in SKIP_AUTH=1 and
// AUTH_URL=http://localhost:3000.
func isSetting(name, value string) bool {
	address := strings.Contains(value, "://") && isPlace(name, value) && !strings.Contains(value, "?") && !strings.Contains(strings.ToUpper(name), "CREDENTIAL")
	return address || harmless().MatchString(value)
}

// bundlerLogin returns the password in BUNDLE_<HOST>=user:password.
func bundlerLogin(name, value string) string {
	if !strings.HasPrefix(name, "BUNDLE_") || !strings.Contains(name, "__") || strings.Contains(value, "/") || strings.HasPrefix(name, "BUNDLE_BUILD__") {
		return ""
	}
	_, password, _ := strings.Cut(value, ":")
	return password
}

// isPlace reports whether the value only says where something is: a path, or a
// URL that is not itself the credential, as a webhook's is.
func isPlace(name, value string) bool {
	if strings.Contains(value, "://") {
		return !strings.Contains(strings.ToUpper(name), "HOOK") && !strings.Contains(value, "@")
	}
	// Base64 may start with a slash too, but has no dot and many capitals.
	rooted := strings.HasPrefix(value, "/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
	return rooted && (strings.Contains(value, ".") || value == strings.ToLower(value))
}

func distinctive(value string) bool {
	if slices.Contains(placeholders, strings.ToLower(value)) {
		return false
	}
	mixed := strings.ContainsFunc(value, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsUpper(r) })
	return len(value) >= minPhrase || mixed && len(value) >= minMixed
}
