package proc

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ralph/internal/secret"
)

func openLog(t testing.TB, path string, secrets ...secret.Secret) *Log {
	l, err := NewLog(path, secrets)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func contents(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestMask(t *testing.T) {
	t.Parallel()
	line := strings.Repeat("Qk", 32)
	secrets := []secret.Secret{{Name: "A", Value: "secret12"}, {Name: "B", Value: "secret1234"}, {Name: "C", Value: `say "this"`}, {Name: "D", Value: "first\n" + line + "\n"}, {Name: "E", Value: ""}}
	for text, want := range map[string]string{
		"secret12 secret1234 secret1": "[masked A] [masked B] secret1",
		`{"text":"say \"this\""}`:     `{"text":"[masked C]"}`,
		"  2: " + line:                "  2: [masked D]",
	} {
		if got := secret.Mask(text, secrets); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestALogIsMaskedAlikeHoweverItsWritesAreCut(t *testing.T) {
	t.Parallel()
	random, path := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "new", "log")
	word := func(n int) string {
		b := make([]byte, n)
		for i := range b {
			b[i] = "xy"[random.IntN(2)]
		}
		return string(b)
	}
	var all string
	for range 300 {
		long, short, text := word(5), word(3), word(40)
		want := strings.NewReplacer(long, "[masked L]", short, "[masked S]").Replace(text)
		l := openLog(t, path, secret.Secret{Name: "S", Value: short}, secret.Secret{Name: "L", Value: long})
		for rest := text; rest != ""; {
			n := 1 + random.IntN(min(7, len(rest)))
			_, _ = io.WriteString(l, rest[:n])
			rest = rest[n:]
		}
		all += want
		if tail := l.Tail(); l.Close() != nil || tail != want || contents(t, path) != all {
			t.Fatalf("%s less %s and %s: tail %q, want %q in it and appended to the file", text, long, short, tail, want)
		}
	}
}

// Not parallel: it counts the process's allocations.
func TestAHugeLineKeepsHeadAndTailInFlatMemory(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	l := openLog(t, path, secret.Secret{Name: "A", Value: "secret12"})
	defer func() { _ = l.Close() }()
	megabyte := bytes.Repeat([]byte("x"), 1<<20)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _ = io.WriteString(l, "head")
	for range 200 {
		if _, err := l.Write(megabyte); err != nil {
			t.Fatal(err)
		}
	}
	_, _ = io.WriteString(l, "secret12 end.")
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("allocated %d bytes", used)
	}
	got := contents(t, path)
	if len(got) > logLimit || !strings.HasPrefix(got, "headx") || !strings.HasSuffix(got, l.Tail()) || strings.Count(got, cutNotice) != 1 {
		t.Errorf("the log has %d bytes, from %q to %q", len(got), got[:9], got[len(got)-9:])
	}
	if tail := l.Tail(); len(tail) != recentLimit || !strings.HasSuffix(tail, "x[masked A] end.") {
		t.Errorf("the tail has %d bytes", len(tail))
	}
}

func BenchmarkLog(b *testing.B) {
	var secrets []secret.Secret
	for _, c := range "abcdefgh" {
		secrets = append(secrets, secret.Secret{Name: "NAME", Value: string(c) + "-0123456789abcdef"})
	}
	l := openLog(b, filepath.Join(b.TempDir(), "log"), secrets...)
	defer func() { _ = l.Close() }()
	chunk := bytes.Repeat([]byte("ok  a/b/cache 0.012s and then so"), 1<<10)
	b.SetBytes(int64(len(chunk)))
	for b.Loop() {
		_, _ = l.Write(chunk)
	}
}
