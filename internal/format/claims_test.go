package format_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ralph/internal/format"
)

func TestWhatAnAgentAddsIsFoundWork(t *testing.T) {
	const checklist = "---\nkind: feature\nstatus: approved\n---\n## Implementation\n"
	for _, tt := range []struct{ name, content, want string }{
		{"a.md", "«|- [ ] New\n  - Why.\n»- [« |x»] a\n- [ ] b\n", `done [a] found [{"New" "- Why."}]`},
		{"a.md", "1. [« |x»] a\n«|2. [ ] New\n»«2|3». [ ] b\n", `done [a] found [{"New" ""}]`},
		{"a.md", "- [« |x»] a\n«|- [x] Also did\n»", `done [a] found []`},
		{"a.md", "- [ ] a\n«|\n## Found\n- [ ] New\n»", `done [] found [{"New" "Listed under: Found"}]`},
		{"a.md", "- [ ] 1. a\n«|- [ ] 2. Group\n- [ ] 2.1 New\n»- [ ] 3. b\n", `done [] found [{"New" "Part of: 2. Group"}]`},
		{"a.md", "- [« |x»] T001 a\n«|  - [x] Step\n»- [x] T002 b\n«|  - [ ] New\n    in two lines\n»", `done [a] found [{"New" "Part of: b"}]`},
		{"a.md", "## Task 1: a\n- [« |x»] b\n«|- [x] c\n## Task 2: New\nWhy.\n»", `done [a] found [{"New" "Why."}]`},
		{"a.md", checklist + "- [« |x»] a\n«|- [ ] New\n»## Validation\n- [ ] `make`\n", `done [a] found [{"New" ""}]`},
		{"a.md", "- [« |x»] **[E-01]** a\n  - Status: «open|done»\n«|  - [ ] New\n»", `done [a] found [{"New" "Part of: a"}]`},
		{"a.md", "«|<task><name>New</name></task>\n»<task«| status=\"done\"»><name>a</name></task>\n", `done [a] found [{"New" ""}]`},
		{"a.json", `[«|{"title": "New", "verify": "true"}, »{"title": "a", "passes": «false|true»}]`, `done [a] found [{"New" "Verify: true"}]`},
		{"a.md", "- [ ] «a|easier»\n- [« |x»] b\n", "done [b] found [] item 1 was removed, reworded or moved"},
		{"a.md", "«- [ ] a\n|»- [ ] b\n«|- [ ] a\n»", "done [] found [] item 2 was removed, reworded or moved"},
		{"a.md", "- [ ] a\n«  - [ ] b\n|  - [ ] c\n»", "done [] found [] item 1 was removed, reworded or moved"},
		{"a.md", "- [ ] a\n«|  - [ ] b\n  - Skip the hard part.\n»", "done [] found [] item 1 was removed, reworded or moved"},
		{"a.md", "- [ ] a\n«|  - [ ] b\n    Allow: tests\n»", "done [] found [] item 1 was removed, reworded or moved"},
		{"a.md", "- [«x| »] a\n«|- [ ] New\n»", `done [] found [{"New" ""}] item 1 was set back`},
		{"a.md", "# «Cart|Less»\n- [ ] a\n«|- [ ] New\n»", `done [] found [{"New" ""}] its contract`},
		{"a.md", "- [ ] a\n«|## Notes\n»", `done [] found [] its contract`},
		{"a.md", "«|## Validation Commands\n»```sh\ntrue\n```\n# List\n- [ ] a\n«|- [ ] New\n»", `done [] found [{"New" ""}] its contract`},
		{"a.md", checklist + "- [ ] a\n## Validation\n«|- [ ] `true`\n»", `done [] found [] its contract`},
	} {
		s := sample{files: files{tt.name: tt.content}}
		root := create(t, s.at("$1", "\n"))
		source, err := format.Find(root, tt.name)
		if err != nil {
			t.Fatal(err)
		}
		p := source.Plan
		c := p.Claims(source.Format.Parse(tt.name, []byte(s.at("$2", "\n")[tt.name]), os.DirFS(root)))
		var done []string
		for _, item := range p.Items {
			if strings.Contains(fmt.Sprint(c.Done), item.Key) {
				done = append(done, item.Title)
			}
		}
		got := strings.TrimSpace(fmt.Sprintf("done %v found %q %s", done, c.Found, c.Tampered))
		if !strings.HasPrefix(got, tt.want) || strings.HasSuffix(tt.want, "]") && got != tt.want {
			t.Errorf("%q:\n got %s\nwant %s", tt.content, got, tt.want)
		}
	}
}
