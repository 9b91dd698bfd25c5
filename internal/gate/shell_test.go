package gate

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"ralph/internal/text"
)

func TestReadShell(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		`A=1 a "b c" && "$(dirname "$0")/d" ${E}`: `a|b c; dirname|$0 examined; $V/d|$E`,
		"(cd x; a); b; cd y\nc":                   "cd|x in x; a in x; b; cd|y in y; c in y",
		"a | b; c | tee f; d >f; e >/dev/null":    "a examined; b fed; c; tee|f fed; d kept; e",
		"cat a | sh; sh <b; sh <<E\nc\nE":         "sh|a; sh|b; sh|-c|c\n",
		"for f in a b; do $f; done":               "for|a|b; $f",
		"# a; b\nif A=1 c 'd'; then e":            "c|d; e",
	} {
		var got []string
		for _, c := range readShell(source).calls {
			line := strings.Join(c.words, "|")
			for mark, set := range map[string]bool{" examined": c.examined, " kept": c.kept, " fed": c.fed, " in " + c.dir: c.dir != ""} {
				if set {
					line += mark
				}
			}
			got = append(got, line)
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestAQuotedWordIsReadAsTheShellReadsIt(t *testing.T) {
	t.Parallel()
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("ab /'\"$;*#=~(\né")
	script, want := `printf '%s\0'`, ""
	for range 200 {
		word := ""
		for range random.IntN(6) {
			word += string(letters[random.IntN(len(letters))])
		}
		script, want = script+" "+text.ShellWord(word), want+word+"\x00"
		if got := readShell("a " + text.ShellWord(word)).calls[0].words; !slices.Equal(got, list("a", word)) {
			t.Errorf("%q is read as %q", word, got)
		}
	}
	if got, err := exec.Command("sh", "-c", script).Output(); err != nil || string(got) != want {
		t.Errorf("the shell printed %q, %v; want %q", got, err, want)
	}
}

func BenchmarkDetectWithALargeManifest(b *testing.B) {
	exports := ""
	for i := range 2000 {
		exports += fmt.Sprintf(`"./m%d": {"types": "./m%[1]d.d.ts", "import": "./m%[1]d.js", "require": "./m%[1]d.cjs"},`, i)
	}
	project := files{
		"package.json": `{"exports": {` + exports + `".": "./a.js"}, "scripts": {"test": "vitest run", "lint": "eslint ."}}`,
		workflow:       steps(slices.Repeat(list("run: npm ci", "run: npm run lint", "run: npm test"), 10)...),
	}.fs()
	for b.Loop() {
		if gates, err := Detect(project, "."); err != nil || len(gates) != 2 {
			b.Fatal(gates, err)
		}
	}
}
