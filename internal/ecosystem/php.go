package ecosystem

import (
	"slices"
	"strings"
)

var php = Ecosystem{
	Name:        "php",
	Markers:     []string{"composer.json", phpunitSettings},
	Languages:   map[string]Names{"PHP": {".php"}},
	Programs:    Names{"php", "composer"},
	Interpreter: "php",

	Gates: func(d Dir) []Gate {
		if d.Has("tests/Pest.php") {
			return []Gate{{Test, "vendor/bin/pest"}}
		} else if !d.Has(phpunitSettings) {
			return nil
		} else if strings.Contains(d.parse("composer.json").Get("require-dev").Raw, "phpunit") {
			return []Gate{{Test, "vendor/bin/phpunit"}}
		}
		return []Gate{{Test, "phpunit"}}
	},
	Task: func(d Dir, name string) string {
		if composerScripts(d, []string{"composer", name}) == nil {
			return ""
		}
		return "composer run " + name
	},
	Expand:   composerScripts,
	Wrappers: map[string]string{"php": "-d", "composer exec": ""},
	Tools: map[string]Kind{
		"phpstan": Typecheck, "psalm": Typecheck, "phpcs": Lint, "phpunit": Test, "pest": Test, "paratest": Test, "artisan test": Test,
		"tester": Test,
	},
	Provides: func(d Dir, program string) bool {
		return program != "php" && program != "composer" &&
			strings.Contains(d.parse("composer.json").Get("require-dev").Raw, strings.Replace(program, "phpcs", "codesniffer", 1))
	},
	Unfit:   []string{`^(phpcbf|php-cs-fixer|pint|rector|composer (update|require)|artisan (migrate\S*|db:\w+))( |$)`},
	Partial: []string{`\.php( |$)`},

	// An empty entry stands for PHP's own folder of settings. Composer would end a script after five minutes.
	HookEnv:     map[string]string{"COMPOSER_PROCESS_TIMEOUT": "0", "PHP_INI_SCAN_DIR": "::{hooks}", "RALPH_PHP_HOOK": "{hooks}/ralph.php"},
	MissingTool: []string{`: (vendor/bin/\w+): (?:not found|No such file or directory)$`},

	Tests:    &phpSyntax,
	Checkers: Names{"phpunit", "phpstan", "psalm", "phpcs"},

	Manifests: Names{"composer.json", "composer.lock"},
	Setup: copyThenRun("composer.json", func(Dir) string { return "composer install --no-interaction --no-progress" },
		"composer.lock", "vendor"),
	// Naming a package, though none is called so, keeps the others at their versions.
	Relock:       map[string]string{"composer.lock": "composer update ralph/none --no-install --no-scripts --no-plugins --no-interaction"},
	InstallMarks: []string{"composer/autoload_real.php"},
	Caches:       Names{".phpunit.cache"},
}

const phpunitSettings = "phpunit{.xml,.xml.dist,.dist.xml}"

var phpSyntax = TestSyntax{
	Extensions:  Names{".php"},
	Files:       Names{"*Test"},
	Tokens:      AnyOf(cComment, doubleQuoted, singleQuoted),
	Declaration: AnyOf(`(?:\bfunction |^[ \t]*(?:it|test)\(["'])(test\w*| +)`),
	Assertion:   AnyOf(`\b(?:assert|expect|should|fail\(|throw\b)`),
	Skip:        AnyOf(`\bmarkTest(?:Skipped|Incomplete)\b`, `->(?:skip|todo)\(`),
	Overrule:    AnyOf(`->only\(\)`, `^(?:exit|die)(?:\(0?\))?;`),
}

// composerScripts returns the lines of the script that a command names. In them, @ stands for a program or another script.
func composerScripts(d Dir, args []string) (scripts []Script) {
	words := slices.DeleteFunc(slices.Clone(args[1:]), runWords.Match)
	if args[0] != "composer" || len(words) == 0 {
		return nil
	}
	all := d.parse("composer.json").Get("scripts").Map()
	for _, line := range all[words[0]].Array() {
		text := strings.TrimPrefix(line.Str, "@")
		if name, _, _ := strings.Cut(text, " "); text != line.Str && all[name].Exists() {
			text = "composer " + text
		}
		scripts = append(scripts, Script{words[0], d, text})
	}
	return scripts
}
