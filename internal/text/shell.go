package text

import "strings"

var plainWord = Pattern(`^[\w@%+:,./-]+$`)

// ShellWord returns s as one word of a POSIX shell command.
func ShellWord(s string) string {
	if plainWord().MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
