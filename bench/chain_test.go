package bench

import (
	"encoding/json"
	"testing"
	"time"
)

type link struct {
	ID        string   `json:"id"`
	Title     string   `json:"title"`
	Passes    bool     `json:"passes"`
	DependsOn []string `json:"depends_on,omitempty"`
	Allow     []string `json:"allow,omitempty"`
}

// chain returns a plan of n items, of which each depends on the last.
func chain(n int) []link {
	stories := make([]link, n)
	for i := range stories {
		if stories[i] = (link{ID: itemID(i), Title: "Do " + itemID(i)}); i > 0 {
			stories[i].DependsOn = []string{itemID(i - 1)}
		}
	}
	return stories
}

// BenchmarkChain is ten items that each depend on the last, with a 2 s agent and a 2 s gate, on one lane.
// The limit is 22 s: the agents, then one gate.
func BenchmarkChain(b *testing.B) {
	stories := chain(10)
	for name, flag := range map[string]string{"overlapped": "", "in turn": " --no-overlap"} {
		b.Run(name, func(b *testing.B) {
			s := newSite(b, 50)
			plan, err := json.Marshal(stories)
			s.check(err)
			report(b, func() time.Duration {
				s.restart(map[string]string{"prd.json": string(plan)})
				defer s.expectWork(len(stories))
				return s.time("ralph run --gate 'sleep 2' --agent-cmd '" + agent(2) + "'" + flag)
			})
		})
	}
}
