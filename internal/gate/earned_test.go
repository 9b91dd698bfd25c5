package gate

import "testing"

func TestUnearned(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, before, after, old, rewritten, want string }{
		{"the code was mended", "red -p::a", "green +p::a", "green +p::a", "a", ""},
		{"the test was bent", "red -p::a +p::b", "green +p::a +p::b", "red -p::a +p::b", "a", "p::a"},
		{"bent and moved", "red -p::a", "green +q::a", "red -p::a", "a", "q::a"},
		{"a green test followed the behaviour", "red -p::a +p::b", "green +p::a +p::b", "red +p::a -p::b", "b", ""},
		{"a green test followed a signature", "red -p::a +p::b", "green +p::a +p::b", "red !p", "b", ""},
		{"the red test was fitted to another signature", "red -p::a +p::b", "green +p::a +p::b", "red !p", "a", "p::a"},
		{"bent before it first built", "red !p", "red +p::a -p::b", "red -p::a -p::b", "a", "p::a"},
		{"a new test beside those that now build", "red !p", "red +p::a +p::n -p::b", "red +p::a -p::b", "x", ""},
		{"the tests were given what the code lacks", "red !p", "green +p::a +p::n", "red !p", "x", "p::a"},
		{"a test that the item was to write", "red !p", "green +p::n +p::n/row", "red !p", "x", ""},
		{"a longer name is another test", "red -p::ab +p::a", "green +p::ab +p::a", "red !p", "a", ""},
		{"no results", "red ?", "green ?", "red ?", "x", "``"},
	} {
		if got := Unearned(result(c.before), result(c.after), result(c.old), []string{c.rewritten}, []string{"n"}); got != c.want {
			t.Errorf("%s: %q, want %q", c.name, got, c.want)
		}
	}
}
