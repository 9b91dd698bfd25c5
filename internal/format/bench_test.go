package format

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/plan"
)

// BenchmarkFindAndEdit searches for a Markdown plan, tells its format, reads and
// lints it, and ticks its last item.
func BenchmarkFindAndEdit(b *testing.B) {
	for _, shape := range []struct{ format, head, item string }{
		{"checklist", "## Implementation\n", "- [ ] Step %d adds the next part of the page,\n  and keeps the rest of it as it is\n  - [ ] with a test\n"},
		{"tasks", "# Plan\n", "### Task %[1]d: The next part\nVerify: `make t%[1]d`\n\n- [ ] write it, keeping the rest as it is\n- [ ] test it\n\n"},
		{"epic", "---\nepic_id: E1\n---\n", "- [ ] **[E1-0%d]** The next part of the page\n  - **Status:** Not started\n  - **Depends on:** none\n"},
	} {
		for _, c := range []struct{ size, prose int }{{256 << 10, 0}, {1 << 20, 0}, {1 << 20, 6}} {
			data, dir := []byte(shape.head), b.TempDir()
			for n := 1; len(data) < c.size; n++ {
				data = fmt.Appendf(data, shape.item, n)
				data = append(data, strings.Repeat("  Plans as people write them have several lines of such prose for each box.\n", c.prose)...)
			}
			if err := os.CopyFS(dir, fstest.MapFS{"plans/plan.md": {Data: data}}); err != nil {
				b.Fatal(err)
			}
			b.Run(fmt.Sprintf("%s/%dKB/prose=%d", shape.format, c.size>>10, c.prose), func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					src, err := Find(dir, "")
					if err != nil || src.Plan.Err() != nil || src.Plan.Format != shape.format {
						b.Fatal(err, src.Plan)
					}
					if _, err := src.Format.Apply(data, plan.SetState{Item: len(src.Plan.Items) - 1, State: plan.Done}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
