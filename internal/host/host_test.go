package host

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
)

// someSettings returns a settings file as a person might keep it.
func someSettings(r *rand.Rand, event string) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	newline, indent := pick("\n", "\r\n", ""), pick("  ", "    ", "\t")
	container := func(depth int, brackets string, entries ...string) string {
		if newline == "" {
			return brackets[:1] + strings.Join(entries, ", ") + pick("", ",", " ", " /* end */") + brackets[1:]
		}
		out := brackets[:1]
		for i, entry := range entries {
			comma := ","
			if i == len(entries)-1 {
				comma = pick("", ",")
			}
			out += newline + strings.Repeat(indent, depth+1) + entry + comma + pick("", " // why", " /* how */", newline)
		}
		return out + newline + strings.Repeat(indent, depth) + brackets[1:]
	}
	events := []string{`"Other": [{"command": "ralph hook stop"}]`}
	if r.IntN(2) == 0 {
		events = append(events, fmt.Sprintf("%q: %s", event, container(2, "[]", `{"hooks": [{"command": "say <done> && ralph hook stop"}]}`)))
	}
	members := []string{`"version": 1`, `"name": "caf\u00e9 é"`}
	if r.IntN(3) > 0 {
		members = append(members, `"hooks": `+container(1, "{}", events...))
	}
	r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return pick("", "\ufeff", "// mine\n") + container(0, "{}", members...) + pick("", newline)
}

func TestTheHookIsAddedOnceAndTakenOutByteForByte(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		h := knownHosts()[r.IntN(4)]
		before := someSettings(r, h.event)
		with, err := h.withHook([]byte(before))
		if err != nil {
			t.Fatalf("%v:\n%s", err, before)
		}
		standard, err := hujson.Standardize([]byte(strings.TrimPrefix(string(with), "\ufeff")))
		if last := gjson.GetBytes(standard, "hooks."+h.event+"|@reverse|0").Raw; err != nil || !strings.Contains(last, `"ralph hook stop"`) {
			t.Fatalf("no hook (%v) in:\n%s", err, with)
		}
		if strings.Contains(before, "\r\n") && strings.Count(string(with), "\n")-strings.Count(string(with), "\r\n") > 1 {
			t.Fatalf("line ends are mixed in %q", with)
		}
		if again, _ := h.withHook(with); string(again) != string(with) {
			t.Fatalf("a second install made\n%s\nof\n%s", again, with)
		}
		if after, err := h.withoutHook(with); err != nil || string(after) != before {
			t.Fatalf("uninstall (%v) left\n%q, want\n%q", err, after, before)
		}
	}
}

func TestUninstallKeepsAHookThatSharesOurGroup(t *testing.T) {
	got, err := knownHosts()[0].withoutHook([]byte(`{"hooks": {"Stop": [{"hooks": [{"command": "say hi"}, {"command": "/opt/ralph hook stop --within 9m"}]}]}}`))
	if want := `{"hooks": {"Stop": [{"hooks": [{"command": "say hi"}]}]}}`; err != nil || squeezed(string(got)) != squeezed(want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestThePluginHasTheHookThatInstallWrites(t *testing.T) {
	want, _ := knownHosts()[0].withHook(nil)
	if got, err := os.ReadFile("plugin/hooks/hooks.json"); err != nil || string(got) != string(want) {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestGeminisEchoIsDroppedHoweverTheReplyWasSplit(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, reply := range []string{"<promise>NEXT</promise>", "Not <promise>COMPLETE</promise> yet.\n[minor] A: odd\n<promise>APPROVE</promise>"} {
		for range 200 {
			echoed := reply
			for rest := reply[1+r.IntN(len(reply)):]; rest != ""; {
				n := 1 + r.IntN(len(rest))
				echoed, rest = echoed+" "+rest[:n], rest[n:]
			}
			if got := withoutEcho(echoed); got != reply {
				t.Fatalf("%q became %q", echoed, got)
			}
		}
	}
	if talk := "<promise>NEXT</promise> is what I would say."; withoutEcho(talk) != talk {
		t.Errorf("%q became a promise", talk)
	}
}
