package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTailReadsOnlyWhatIsFinishedAfterItOpens(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	const old = `{"text":"old"}` + "\n"
	for _, c := range []struct{ before, after, want string }{
		{"", `{"text":"new"}`, "new"},
		{old, `{"text":"new"}`, "new"},
		{old + `{"text":"` + long, `"}`, long},
		{`{"text":"` + long, `"}`, long},
	} {
		dir := t.TempDir()
		write := func(content string) {
			if err := os.WriteFile(filepath.Join(dir, fileName), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write(c.before)
		tail, err := OpenTail(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer tail.Close()
		write(c.before + c.after + "\n")
		var got []string
		if err := tail.Read(func(e Event) { got = append(got, e.Text) }); err != nil || !slices.Equal(got, []string{c.want}) {
			t.Errorf("after %.30q: got %.30q, %v", c.before, got, err)
		}
	}
}
