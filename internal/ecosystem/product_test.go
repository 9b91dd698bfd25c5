package ecosystem

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ralph/internal/proptest"
)

func TestMain(m *testing.M) {
	proptest.Init(100)
	m.Run()
}

func functionsOf(file, source string) []Function {
	_, code := SyntaxOf(file).Blank([]byte(source))
	return ProductOf(file).Functions([]byte(source), code, file)
}

// In each source, «name marks where a function's blank goes, and » where the function ends.
var marked = map[string]string{
	"a.go": "package a\n\nfunc (t T) Get(a, b int) (x, y int, err error) {«Get\n\tf := func() {}\n\treturn\n}»\n\nfunc (T) isNode() {}\n\nfunc main() { run() }\n\nvar f = func() {« g() }»\n",
	"a.py": "class A:\n    def get(self, a={1: 2},\n  b=')') -> int:\n        \"\"\"Says\ndef not_one(): x\"\"\"\n        «get return (1 +\n2)»\n\n" +
		"    @abstractmethod\n    def put(self):\n        raise NotImplementedError\n\n    def stub(self): «stub ...»\n\nclass P(Protocol):\n    def need(self): ...\n\nasync def one(): «one return 1»\n",
	"a.js": "function plain(a = f(1)) {«plain\n  if (a) { return /[{'`]/.test(a) }\n  list.map((x) => x + 1)\n}»\nclass A extends mix(B) {\n  async *walk(n) {«walk for (;;) {} }»\n}\n" +
		"exports.add = (a, b) => «add f(a, b)»;\nconst o = { half: n => {«half return n / 2 }», run: async function () {«run }» }\napp.get('/', (req) => {« send() }»)\n",
	"a.ts": "type F = (a: number) => void\ninterface I { on: (a: string) => void }\nexport function id<T>(a: T): Promise<T> {«id return a }»\nexport const f: F = (a): void => {«f }»\n",
	"a.rs": "trait T { fn need(&self) -> [u8; 2]; }\nfn main() {}\npub fn get<'a>(s: &'a str) -> Option<char> where T: X {«get s.find('{') }»\n",
}

func TestFunctionsAreFoundWithTheirBodies(t *testing.T) {
	for file, source := range marked {
		var plain string
		var want, got []Function
		for i, piece := range strings.Split(source, "«") {
			if i > 0 {
				name := piece[:strings.IndexAny(piece, " \n")]
				body, rest, _ := strings.Cut(piece[len(name):], "»")
				if plain[len(plain)-1] == ' ' {
					body = body[1:]
				}
				want, piece = append(want, Function{Span: Span{To: len(plain + body)}, Name: name, Body: len(plain)}), body+rest
			}
			plain += piece
		}
		for _, f := range functionsOf(file, plain) {
			got = append(got, Function{Span: Span{To: f.To}, Name: f.Name, Body: f.Body})
		}
		if !slices.EqualFunc(got, want, func(a, b Function) bool { return a.To == b.To && a.Name == b.Name && a.Body == b.Body }) {
			t.Errorf("%s:\n got %v\nwant %v", file, got, want)
		}
	}
}

// An agent may leave any text in a file.
func TestFunctionsOfTornSourceLieWithinIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := rapid.SampledFrom([]string{"a.go", "a.py", "a.js", "a.ts", "a.rs"}).Draw(t, "file")
		whole := strings.NewReplacer("«", "", "»", "").Replace(marked[file] + "#[cfg(test)]\nmod t { }")
		cut := func(label string) int { return rapid.IntRange(0, len(whole)).Draw(t, label) }
		source := whole[:cut("end")] + whole[cut("start"):]
		source = source[:min(len(source), cut("length"))]
		for _, f := range functionsOf(file, source) {
			if f.From < 0 || f.From > f.Body || f.Body > f.To || f.To > len(source) {
				t.Fatalf("%+v in %q", f, source)
			}
		}
		if product, tests := SplitInline(file, []byte(source)); len(product)+len(tests) < len(source) {
			t.Fatalf("%q parts into %q and %q", source, product, tests)
		}
	})
}
