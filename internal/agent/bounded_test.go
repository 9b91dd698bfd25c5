package agent

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCutLineIsNoPromise(t *testing.T) {
	const tag = "<promise>NEXT</promise>"
	for padding := textLimit - len(tag) - 3; padding < textLimit; padding++ {
		var kept tail
		kept.add([]byte("I will not say " + tag + strings.Repeat(" ", padding)))
		if promise := Promise(kept.String()); promise != "" {
			t.Errorf("with %d spaces after it, a sentence promises %q", padding, promise)
		}
	}
}

func TestTailKeepsTheEnd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var kept tail
		var all string
		for i, n := range rapid.SliceOfN(rapid.IntRange(0, 2*textLimit), 0, 6).Draw(t, "writes") {
			piece := strings.Repeat(string(rune('a'+i)), n)
			kept.add([]byte(piece))
			all += piece
		}
		if len(all) > textLimit {
			all = cutMark + all[len(all)-textLimit:]
		}
		if kept.String() != all {
			t.Fatal("the tail is not the end of what was written")
		}
	})
}

func TestShortenedEventKeepsItsShapeAndTheEndOfItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.StringMatching(`[\\"n\na]{1,5}`).Draw(t, "unit")
		long := strings.Repeat(unit, (stringLimit+4096)/len(unit))
		line, _ := json.Marshal([]string{unit, long, unit})
		// The buffer may fill at any byte, even in the middle of an escape.
		full := len(line) - rapid.IntRange(0, 40).Draw(t, "bytes to come")
		short := append(shortenStrings(slices.Clone(line[:full])), line[full:]...)

		var got []string
		if err := json.Unmarshal(short, &got); err != nil || len(got) != 3 || got[0] != unit || got[2] != unit {
			t.Fatalf("the event lost its shape: %v", err)
		}
		if end, cut := strings.CutPrefix(got[1], cutMark); !cut || !strings.HasSuffix(long, end) || len(end) < textLimit {
			t.Fatalf("kept %d bytes that start %q", len(end), got[1][:20])
		}
	})
}
