package secret

import (
	"strings"
	"testing"
)

func TestInFile(t *testing.T) {
	const made = "madeUp1234567890"
	for _, c := range []struct{ file, content, want string }{
		{".env", "PORT=3000\nexport API_TOKEN=" + made + " # mine\r\n", made},
		{".env", "\ufeffMNEMONIC=some made up words\n", "some made up words"},
		{".env.local", "#API_TOKEN=" + made + "\nstripeKey='an-old-phrase'\n", made + "|an-old-phrase"},
		{".env", "LOGIN='{\n \"secret\": \"" + made + "\"\n}'\n", made},
		{".env", "DATABASE_URL=postgres://app:Tr0ub4dor@db/app\n", "Tr0ub4dor"},
		{".npmrc", "//registry.example/:_authToken=" + made + "\n_auth=" + made + "x\n", made + "|" + made + "x"},
		{".mcp.json", `{"a":{"env":{"API_TOKEN":"made-up-phrase"},"args":["--api-key", "` + made + `"]}}`, "made-up-phrase|" + made},
		{".mcp.json", `{"headers":{"Authorization":"Bearer ` + made + `"},"url":"https://example.com/?key=` + made + `x&a=b"}`, "Bearer " + made + "|" + made + "x|" + made},
		{".codex/config.toml", "[mcp_servers.a.env]\nDB_PASSWORD = 'Tr0ub4dor'\n", "Tr0ub4dor"},
		{"config/database.yml", "test:\n  password: Tr0ub4dor\n", "Tr0ub4dor"},
		{"settings.xml", "<password>Tr0ub4dor</password>", "Tr0ub4dor"},
		{".netrc", "machine example.com login me password " + made + "\n", made},
		{"config/master.key", made + "\n", made},
		{"CLAUDE.local.md", "The staging token: `" + made + "`.", made},

		{".env", "API_KEY=your-key-goes-here\nA_TOKEN=${OTHER_TOKEN}\nAUTH_URL=http://localhost:3000\nKEY_FILE=./keys/a1.pem\nPASSWORD=postgres\n", ""},
		{".mcp.json", `{"env":{"GITHUB_TOKEN":"<your token>","A_TOKEN":"GITHUB_TOKEN"},"sortKey":"customer_number"}`, ""},
		{"SKILL.md", "Use `password = getPassword()`, and postgres://app:examplePassword@db.\nThe token: AuthenticationToken\n", ""},
		{"a.sqlite", "\x00password=" + made, ""},
	} {
		var values []string
		for _, s := range InFile(c.file, []byte(c.content)) {
			values = append(values, s.Value)
		}
		if got := strings.Join(values, "|"); got != c.want {
			t.Errorf("%s holds %q: found %q, want %q", c.file, c.content, got, c.want)
		}
	}
}

func FuzzInFileFindsOnlyWhatIsThere(f *testing.F) {
	for _, seed := range []string{"A_TOKEN=", "password '", "--token", "a_key=\"\n", "://:x@", "\ufeffexport A_KEY='0123456789ab"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, file := range []string{".env", "a.json", "a.md"} {
			for _, s := range InFile(file, []byte(content)) {
				if s.Value == "" || !strings.Contains(content, s.Value) {
					t.Errorf("%s: found %q", file, s.Value)
				}
			}
		}
	})
}
