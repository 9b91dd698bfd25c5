package rules

import (
	"ralph/internal/secret"
	"ralph/internal/text"
)

var keyBlock = text.Pattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)`)

// Redact takes out of an agent's notes what Check refuses in its files.
func Redact(notes string, secrets []secret.Secret) string {
	return secret.Mask(keyBlock().ReplaceAllStringFunc(notes, func(block string) string {
		if len(privateKeys([]byte(block))) == 0 {
			return block
		}
		return "[masked private key]"
	}), secrets)
}
