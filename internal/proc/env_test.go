package proc

import (
	"slices"
	"strings"
	"testing"

	"ralph/internal/secret"
)

func TestScrub(t *testing.T) {
	t.Parallel()
	token := "ghp_" + strings.Repeat("a1", 18)
	for _, c := range []struct {
		entry  string
		kept   bool
		secret string
	}{
		{"PATH=/usr/bin", true, ""},
		{"PWD=/home/me/token-service", true, ""},
		{"OLDPWD=/home/me", true, ""},
		{"GOPROXY=https://example.com,direct", true, ""},
		{"TOKENIZERS_PARALLELISM=false", true, ""},
		{"MAX_THINKING_TOKENS=10000", true, ""},
		{"GIT_AUTHOR_NAME=Author Name", true, ""},
		{"GIT_CONFIG_KEY_0=safe.directory", true, ""},
		{"XAUTHORITY=/home/me/.Xauthority", true, ""},
		{"KEYTIMEOUT=1", true, ""},
		{"MONKEY=bananas123", true, ""},
		{"PASSWORD_STORE_DIR=/home/me/store", true, ""},
		{"NEXT_PUBLIC_MAP_KEY=pk_0123456789", true, ""},
		{"DATABASE_URL=postgres://localhost:5432/app", true, ""},
		{"REMOTE=ssh://git@example.com/repo", true, ""},
		{"https_proxy=http://me:s3cr3t-pass@proxy.example:8080", true, "s3cr3t-pass"},
		{"SKIP_AUTH=1", true, ""},
		{"AUTH_URL=http://localhost:3000", true, ""},
		{"AWS_ACCESS_KEY_ID=test", true, ""},
		{"JWT_EXPIRES_IN=7d", true, ""},
		{"BUNDLE_WITHOUT=development:test", true, ""},
		{"UV_INDEX=https://me:s3cr3t-pass@pypi.example/simple", true, "s3cr3t-pass"},
		{"KEPT_TOKEN=0123456789abcdef", true, "0123456789abcdef"},
		{"LOGIN_API_KEY=0123456789abcdef", true, "0123456789abcdef"},

		{"GITHUB_TOKEN=" + token, false, token},
		{"INNOCENT=" + token, false, token},
		{"AWS_SECRET_ACCESS_KEY=/Ab1cD2eF3gH4iJ5", false, "/Ab1cD2eF3gH4iJ5"},
		{"MYSQL_PWD=hunter2222", false, "hunter2222"},
		{"npm_config__authToken=correct-horse-battery", false, "correct-horse-battery"},
		{"DATABASE_URL=postgres://app:Tr0ub4dor@db/app", false, "Tr0ub4dor"},
		{"SLACK_WEBHOOK_URL=https://example.com/T0/B0/x1", false, "https://example.com/T0/B0/x1"},
		{"DATABASE_URL=postgres://postgres:postgres@db/app", false, ""},
		{"BW_SESSION=MadeUp0123456789==", false, "MadeUp0123456789=="},
		{"OP_SESSION_my=MadeUp0123456789", false, "MadeUp0123456789"},
		{"BUNDLE_GEMS__EXAMPLE__COM=me:MadeUp012345", false, "MadeUp012345"},
		{"OTEL_EXPORTER_OTLP_HEADERS=team=MadeUp012345", false, "team=MadeUp012345"},
		{"MNEMONIC=some made up words", false, "some made up words"},
		{"stripeKey=MadeUp012345", false, "MadeUp012345"},
		{"AWS_CONTAINER_CREDENTIALS_FULL_URI=http://localhost/login", false, ""},
		{"PGPASSWORD=postgres", false, ""},
		{"GOOGLE_APPLICATION_CREDENTIALS=/home/Me/key.json", false, ""},
		{"SSH_AUTH_SOCK=/tmp/ssh-Ab12/agent.1", false, ""},
		{"GIT_DIR=/repo/.git", false, ""},
		{"CLAUDECODE=1", false, ""},
		{"CLAUDE_CODE_ENTRYPOINT=cli", false, ""},
		{"RALPH_ITEM=US-001", false, ""},
	} {
		environ := []string{c.entry}
		env, withheld := Scrub(environ, []string{"KEPT_TOKEN", "LOGIN_*", "CLAUDE*"})
		if env == nil || slices.Equal(env, environ) != c.kept {
			t.Errorf("%s: Scrub leaves %q", c.entry, env)
		}
		var want []secret.Secret
		if name, _, _ := strings.Cut(c.entry, "="); c.secret != "" {
			want = []secret.Secret{{Name: name, Value: c.secret}}
		}
		if got := secret.InEnv(environ); !slices.Equal(got, want) {
			t.Errorf("%s: Secrets = %v, want %v", c.entry, got, want)
		}
		if c.kept {
			want = nil
		}
		if !slices.Equal(withheld, want) {
			t.Errorf("%s: withheld %v, want %v", c.entry, withheld, want)
		}
	}
}
