package rules

import (
	"ralph/internal/proc"
	"ralph/internal/text"
)

var keyBlock = text.Pattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)`)

// Redact takes out of an agent's notes what Check refuses in its files.
func Redact(notes string, secrets []proc.Secret) string {
	return proc.Mask(keyBlock().ReplaceAllStringFunc(notes, func(block string) string {
		if len(privateKeys([]byte(block))) == 0 {
			return block
		}
		return "[masked private key]"
	}), secrets)
}
