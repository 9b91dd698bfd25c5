package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// The token is in no variable, so masking the environment's secrets cannot hide it.
func TestWatchDropsTheTokenInARemotesURL(t *testing.T) {
	t.Parallel()
	const token = "OnlyInTheURL0123456789"
	for name, login := range map[string]string{"as the password": "bot:" + token, "as the user": token} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch user, password, given := r.BasicAuth(); {
				case r.URL.Path == "/api/v1/user":
					fmt.Fprint(w, `{"id": 1, "login": "bot"}`)
				case r.URL.Path == "/api/v1/repos/"+mainRepo:
					fmt.Fprint(w, `{"default_branch": "main"}`)
				case !given:
					w.Header().Set("WWW-Authenticate", "Basic")
					w.WriteHeader(http.StatusUnauthorized)
				case user == token || password == token:
					t.Error("git logged in with the token in the URL, and not with the tracker's")
				default:
					http.NotFound(w, r)
				}
			}))
			defer server.Close()
			p := newProject(t, files{"ralph.toml": trackerTable("gitea")})
			p.env = append(p.env, "GITEA_TOKEN=dummy", "GITEA_SERVER_URL="+server.URL)
			p.sh(fmt.Sprintf("git remote add origin http://%s@%s/%s.git", login, server.Listener.Addr(), mainRepo))

			said := p.ralph(1, "watch", "--once", "--agent-cmd", "true")
			if want := "fetch " + server.URL + "/" + mainRepo; !strings.Contains(said, want) || strings.Contains(said, token) {
				t.Errorf("want %q, and no token:\n%s", want, said)
			}
			if stored := p.sh("grep -rh " + mainRepo + ".git ~/.local/state/ralph/watch"); strings.Contains(stored, token) {
				t.Errorf("the watch's files hold the token:\n%s", stored)
			}
		})
	}
}
