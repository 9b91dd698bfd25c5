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
		{"no results", "red ?", "green ?", "red ?", "x", "``"},
	} {
		if got := Unearned(result(c.before), result(c.after), result(c.old), []string{c.rewritten}); got != c.want {
			t.Errorf("%s: %q, want %q", c.name, got, c.want)
		}
	}
}
