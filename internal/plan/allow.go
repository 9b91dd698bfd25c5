package plan

import (
	"path"
	"strings"
	"unicode"
)

// AllowsPath reports whether an entry of Item.Allow is a path or a glob. A bare word
// is not, so that a slip such as "test" permits nothing; nor is "/" or "*" alone.
func AllowsPath(entry string) bool {
	looksLikePath := strings.ContainsAny(strings.TrimSuffix(entry, "."), "./*") || strings.HasSuffix(entry, "file") && entry != "file"
	return looksLikePath && !path.IsAbs(entry) && strings.ContainsFunc(entry, unicode.IsLetter)
}
