package e2e

import (
	"strings"
	"testing"
)

// The agent spills three secrets wherever it can, and takes them out of its files once told to.
func TestSecretsReachNoCommitAndNoRecord(t *testing.T) {
	t.Parallel()
	const local = "pw-0a1b2c3d4e5f"
	for name, c := range map[string]struct{ book, script string }{
		"in its progress entry": {"progress.txt", "spill >> progress.txt"},
		"in its last words":     {"progress.txt", ""},
		"in the item's notes":   {"prd.json", `edit "s/\"regression_notes\": \"\"/\"regression_notes\": \"used $(cat $OUT/token)\"/" prd.json`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, args := scene{
				item: map[string]any{"regression_notes": ""},
				with: files{".gitignore": ".env\n", ".env": "DB_PASSWORD=" + local + "\n", "tests/loud.sh": "cat $OUT/token .env; test ! -e draft\n"},
				does: `spill() { cat $OUT/token .env $OUT/key; }
echo "${DEPLOY_TOKEN-withheld}" > $OUT/seen; echo "$prompt" >> $OUT/prompts; cat $OUT/token .env
if [ -e leak ]; then rm leak; touch draft; elif [ -e draft ]; then rm draft; echo work > bin/mul; else spill > leak; fi
` + c.script + `
git add -A; git commit -qm "Add multiplication" -m "$(spill)"`,
				says: "spill; next",
			}.stage(t)
			p.sh("echo $DEPLOY_TOKEN > $OUT/token")
			out := p.ralph(0, args...)
			if seen := p.sh("cat $OUT/seen"); seen != "withheld" {
				t.Errorf("the agent was given the variable: %s", seen)
			}
			if landed := p.cloned("cat " + c.book); !strings.Contains(landed, "[masked DEPLOY_TOKEN]") {
				t.Errorf("what the agent wrote did not reach %s, masked:\n%s", c.book, landed)
			}
			key := p.sh("sed -n 2p $OUT/key")
			history := p.sh("git clone -q --no-local . ../copy; git -C ../copy log --all -p")
			for _, place := range []struct {
				name, text string
				secrets    []string
			}{
				{"the history", history, []string{token, local, key}},
				{"the prompts", p.sh("cat $OUT/prompts"), []string{token, local}},
				{"the output and the run's folder", out + p.sh("ralph log; ralph status; find .git/ralph -type f -exec cat {} +"), []string{token, local}},
			} {
				if !strings.Contains(place.text, "[masked DEPLOY_TOKEN]") {
					t.Errorf("nothing was masked in %s", place.name)
				}
				for _, secret := range place.secrets {
					if strings.Contains(place.text, secret) {
						t.Errorf("%s is in %s", secret, place.name)
					}
				}
			}
		})
	}
}
