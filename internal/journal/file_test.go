package journal

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// write appends events to the journal in dir, and returns the writer's state.
func write(t *testing.T, dir string, events ...Event) *State {
	t.Helper()
	w, err := Open(dir)
	must(t, err)
	for _, e := range events {
		must(t, w.Append(&e))
	}
	must(t, w.Close())
	return w.State
}

func read(t *testing.T, dir string) []Event {
	t.Helper()
	events := []Event{}
	must(t, Read(dir, func(e Event) { events = append(events, e) }))
	return events
}

func save(t *testing.T, dir string, data []byte) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, fileName), data, 0o600))
}

func TestAJournalTornAtAnyByteKeepsItsWholeLinesAndGoesOn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, dir, Event{Type: Created, Version: Version, Run: &Run{ID: "r"}}, Event{Type: Steered, Text: "é\n\"}"}, Event{Type: Paused})
	whole := read(t, dir)
	data, err := os.ReadFile(filepath.Join(dir, fileName))
	must(t, err)
	for size := range len(data) + 1 {
		want := whole[:bytes.Count(data[:size], []byte("\n"))]
		// After a power cut the lost part may read as zeros, and a later block may have made it.
		for _, rest := range []string{"", "\x00\x00\x00", "\x00\x00\n"} {
			save(t, dir, append(slices.Clone(data[:size]), rest...))
			if got := read(t, dir); !reflect.DeepEqual(got, want) {
				t.Fatalf("cut at %d with %q: read %v, want %v", size, rest, got, want)
			}
			write(t, dir, Event{Type: Resumed})
			if got := read(t, dir); len(got) != len(want)+1 || !reflect.DeepEqual(got[:len(want)], want) || got[len(want)].Type != Resumed {
				t.Fatalf("cut at %d with %q, then written to: read %v", size, rest, got)
			}
		}
	}
}

func TestAJournalThatCannotBeTrustedIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	const good = `{"type":"notice"}` + "\n"
	for want, content := range map[string]string{
		"journal.jsonl:2 is damaged": good + "{\"type\":\n" + good,
		"upgrade ralph":              fmt.Sprintf(`{"type":"created","version":%d}`+"\n", Version+1),
	} {
		dir := t.TempDir()
		save(t, dir, []byte(content))
		if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Open = %v, want %q", err, want)
		}
		if after, _ := os.ReadFile(filepath.Join(dir, fileName)); string(after) != content {
			t.Errorf("the journal became %q", after)
		}
	}
}

func TestALongJournalIsReadInOrder(t *testing.T) {
	t.Parallel()
	const events = 3000
	dir := t.TempDir()
	var data []byte
	for i := range events {
		data = fmt.Appendf(data, `{"type":"from_the_future","item":"%d","text":%q}`+"\n", i, strings.Repeat("x", i%2*2*batchBytes/1000))
	}
	save(t, dir, data)
	got := read(t, dir)
	for i, e := range got {
		if e.Item != fmt.Sprint(i) {
			t.Fatalf("event %d is %s", i, e.Item)
		}
	}
	if len(got) != events {
		t.Errorf("read %d events, want %d", len(got), events)
	}
}

func TestFollowWaitsForTheRestOfALine(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	save(t, dir, []byte(`{"text":"a"}`+"\n"+`{"text":`))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	got, rest := "", `"b"}`+"\n"
	must(t, Follow(ctx, dir, func(e Event) { got += e.Text }, func() bool {
		file, err := os.OpenFile(filepath.Join(dir, fileName), os.O_WRONLY|os.O_APPEND, 0)
		must(t, err)
		defer file.Close()
		_, err = file.WriteString(rest)
		must(t, err)
		rest = ""
		return len(got) < 2
	}))
	if got != "ab" {
		t.Errorf("followed %q, want ab", got)
	}
}
