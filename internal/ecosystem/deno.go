package ecosystem

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// Deno fetches its modules when it runs, so it needs no setup.
var deno = Ecosystem{
	Name:      "deno",
	Markers:   []string{"deno.json{,c}"},
	Languages: map[string]Names{javaScript: nodeSources},

	Gates: func(d Dir) []Gate {
		if denoTasks(d)["test"].Exists() || readPackage(d).has("test") {
			return nil
		}
		return []Gate{{Test, "deno test --allow-all --permit-no-files"}}
	},
	Task: func(d Dir, name string) string {
		if !denoTasks(d)[name].Exists() {
			return ""
		}
		return "deno task " + name
	},
	Expand: func(d Dir, args []string) (scripts []Script) {
		if args = slices.DeleteFunc(slices.Clone(args), Names{"-*"}.Match); len(args) < 3 || args[0] != "deno" || args[1] != "task" {
			return nil
		}
		task := denoTasks(d)[args[2]]
		for _, need := range task.Get("dependencies").Array() {
			scripts = append(scripts, Script{args[2], d, "deno task " + need.Str})
		}
		return append(scripts, Script{args[2], d, cmp.Or(task.Get("command").Str, task.Str)})
	},
	Tools: map[string]Kind{"deno check": Typecheck, "deno lint": Lint, "deno fmt": Lint, "deno test": Test},

	// A test's line names its file only with --parallel. Steps are indented, and count with their test.
	ReadOutput: resultLines(`^running \d+ tests? from \./(?P<unit>.+)$|^(?:\./(?P<unit>\S+) => )?(?P<name>\S.*) \.\.\. `+
		`(?:(?P<passed>ok)|(?P<skipped>ignored)|FAILED)(?: \(due to .*\))? \(\d+[mµ]?s\w*\)$`, "deno"),

	Manifests: Names{"deno.json*", "deno.lock"},
}

func denoTasks(d Dir) map[string]gjson.Result {
	return d.parse(d.First("deno.json{,c}")).Get("tasks").Map()
}
