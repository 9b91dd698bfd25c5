package proc

import "ralph/internal/secret"

// Secret is a value that must reach no log and no commit.
type Secret = secret.Secret

// Secrets returns the secret-looking values of environ, kept by [Scrub] or not.
func Secrets(environ []string) []Secret { return secret.InEnv(environ) }
