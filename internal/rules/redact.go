package rules

import (
	"ralph/internal/secret"
	"ralph/internal/text"
)

var keyBlock = text.Pattern(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|$)`)

// Redact masks the secrets and private keys in an agent's notes.
func Redact(notes string, secrets []secret.Secret) string {
	return secret.Mask(keyBlock().ReplaceAllStringFunc(notes, func(block string) string {
		if len(privateKeys([]byte(block))) == 0 {
			return block
		}
		return "[masked private key]"
	}), secrets)
}
