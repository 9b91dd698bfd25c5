package cli

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ralph/internal/config"
	"ralph/internal/plan"
)

func TestAnyGatesThatInitWritesAreReadBackAsTheyWere(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("a '\"\\#=,{}[]&<\n\r\t\x1b\x7fé\u2028😀")
	word := func() string {
		runes := []rune{'x'}
		for range random.IntN(12) {
			runes = append(runes, letters[random.IntN(len(letters))])
		}
		return string(runes)
	}
	for range 200 {
		var gates []plan.Gate
		for range random.IntN(4) {
			gates = append(gates, plan.Gate{Name: word(), Command: word(), Fast: random.IntN(2) == 0})
		}
		settings, err := starterSettings(gates)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, config.File), settings, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		c, err := config.Load(dir, nil)
		if err != nil {
			t.Fatalf("%v, in:\n%s", err, settings)
		}
		if got := c.GateSettings().DefaultGates; !slices.Equal(got, gates) {
			t.Fatalf("read %+v, want %+v", got, gates)
		}
	}
}
