package ecosystem

import "strings"

var node = Ecosystem{
	Name:      "node",
	Markers:   []string{"package.json"},
	Languages: map[string]Names{javaScript: nodeSources},

	Task:   nodeTask,
	Expand: nodeScripts,
	Wrappers: map[string]string{
		"npx": "-p --package", "bunx": "", "corepack": "", "npm exec": "", "pnpm exec": "", "yarn exec": "",
		"cross-env": "", "dotenv": "-e", "c8": "-r", "nyc": "-r",
	},
	Tools: map[string]Kind{
		"tsc": Typecheck, "vue-tsc": Typecheck, "eslint": Lint, "biome": Lint, "prettier": Lint,
		"node --test": Test, "jest": Test, "vitest": Test, "mocha": Test, "bun test": Test, "playwright test": E2E, "cypress run": E2E,
	},
	OffPath: Names{"tsc", "vue-tsc", "eslint", "biome", "prettier", "jest", "vitest", "mocha", "playwright", "cypress"},
	Unfit: []string{
		` --(watchAll(=true)?|ui|update-?[sS]napshots?|inspect-brk)( |$)`, `^(nodemon|vercel|netlify)( |$)`,
		`^(tsc|vitest|mocha|prettier) (.* )?-w( |$)`, `^(jest|vitest) (.* )?-u( |$)`,
	},
	Partial: []string{`\.[cm]?[jt]sx?( |$)`, ` --test[NP]\w+`},
	Provides: func(_ Dir, program string) bool {
		return !Names{"node", "npm", "npx", "pnpm", "yarn", "bun", "bunx", "corepack"}.Match(program)
	},
	Fallbacks: []string{"pnpm test", "npm test", "pnpm run ", "npm run ", "yarn test", "npm test", "yarn run ", "npm run ", "bun run ", "npm run "},

	Shimmed:     []string{"node"},
	MissingPath: missingLocalPackage,

	Manifests: append(Names{"package.json", "pnpm-workspace.yaml", ".npmrc", ".yarnrc*"}, nodeLocks...),
	Setup: &Setup{
		Roots:      Names{"package.json"},
		Locks:      nodeLocks,
		Installed:  []string{"node_modules", ".pnp.cjs"},
		OwnInstall: Names{"ci"},
		Needs: map[string][]string{"package.json": {
			"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "resolutions", "pnpm", "workspaces",
			"scripts.preinstall", "scripts.install", "scripts.postinstall", "scripts.prepare",
		}},
		Workspace: func(d Dir) bool {
			return d.Has("pnpm-workspace.yaml") || d.parse("package.json").Get("workspaces").Exists()
		},
		Install: installNode,
	},
	Relock:        nodeRelock,
	Dependencies:  Names{"node_modules", "bower_components", ".pnpm-store"},
	InnerCaches:   Names{".cache", ".tmp", ".vite", ".vite-temp", ".vitest"},
	Caches:        Names{".turbo", ".parcel-cache", ".next", ".nuxt", ".svelte-kit"},
	PathVariables: []string{"NODE_PATH"},

	Tests:    &nodeSyntax,
	Select:   map[string]SelectFunc{"node --test": selectNode, "jest": selectJest, "vitest": selectJest, "mocha": selectMocha},
	Checkers: Names{"jest", "vitest", "mocha", "ava", "tap", "playwright", "cypress", "karma", "c8", "nyc", "eslint", "biome", "prettier", "xo", "standard"},
	Selectors: []Selector{
		{Names{"vitest"}, Names{"vite.config.*"}, "include|exclude|testNamePattern|passWithNoTests|dangerouslyIgnoreUnhandledErrors"},
		{Names{"tsc", "vue-tsc"}, Names{"tsconfig*.json"}, "exclude|noCheck|strict"},
		{Names{"npm", "pnpm", "yarn"}, Names{".npmrc", ".yarnrc*", "pnpm-workspace.yaml"}, "script-?[sS]hell|node-?[oO]ptions|yarn-?[pP]ath"},
	},
}

var nodeSyntax = TestSyntax{
	Extensions: Names{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"},
	Files:      Names{"*.test", "*.spec", "*.cy", "*_test", "*-test", "test", "tests"},
	Tokens:     AnyOf(cComment, "`(?:\\\\(?s:.)|[^`\\\\])*`", doubleQuoted, singleQuoted, regexpLiteral),
	// After .each the name follows the table.
	Declaration: AnyOf(`(?:^|[^.\w$\n])(?:Deno\.)?(?:[xf]?it|x?test|specify)(?:\.(?:skip|only|todo|fixme|failing|fails?|concurrent|serial))*` +
		`(?:\.(?:each|for|skipIf|runIf)\b(?s:.*?)[)` + "`" + `])?\(\s*["'` + "`" + `]( *)["'` + "`" + `]`),
	Assertion: AnyOf(`\b(?:expect|assert|should|throw\b)`, `\bt\.(?:is|not|true|false|ok|\w*[eE]qual|throws)`, `\b(?:ok|\w*[eE]qual|throws|rejects)\(`),
	Skip: AnyOf(`\b(?:it|test|describe|suite|context|this|t|ctx)\.(?:skip|todo|fixme|failing|fails|skipIf|runIf)\b`,
		`\bx(?:it|test|describe|context)\b`, `["'], *\{ *(?:skip|todo)\b`),
	Overrule: AnyOf(`\b(?:it|test|describe|suite|context)\.only\b`, `^process\.exit\(0?\)`),
	Product:  &nodeProduct,
}

// regexpLiteral includes what stands before the literal, which tells it from a division.
const regexpLiteral = `(?:[(,=:!&|?]|\breturn) ?/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/*\\\[\n])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\[\n])*/`

const javaScript = "JavaScript or TypeScript"

var nodeSources = Names{".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte"}

var nodeLocks = Names{"pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "package-lock.json", "npm-shrinkwrap.json"}

type packageManager struct {
	name             string
	locks            []string
	member           string // what chooses one workspace by name
	frozen, unlocked string // the install command with a lockfile, and without
}

// packageManagers is in the order in which a lockfile decides.
var packageManagers = []packageManager{
	{"pnpm", []string{"pnpm-lock.yaml"}, "--filter", "pnpm install --frozen-lockfile --prefer-offline", "pnpm install --no-lockfile --prefer-offline"},
	// Yarn 2 and later still take this flag, as --immutable.
	{"yarn", []string{"yarn.lock"}, "workspace", "yarn install --frozen-lockfile", "yarn install"},
	{"bun", []string{"bun.lock", "bun.lockb"}, "--filter", "bun install --frozen-lockfile", "bun install --no-save"},
	{"npm", []string{"package-lock.json", "npm-shrinkwrap.json"}, "-w",
		"npm ci --prefer-offline --no-audit --no-fund", "npm install --no-package-lock --prefer-offline --no-audit --no-fund"},
}

// managerOf returns the package manager that d declares or has the files of, or else npm and false.
func managerOf(d Dir) (m packageManager, chosen bool) {
	declared, _, _ := strings.Cut(d.parse("package.json").Get("packageManager").String(), "@")
	if declared == "" && d.Has("pnpm-workspace.yaml") {
		declared = "pnpm"
	}
	for _, m = range packageManagers {
		if m.name == declared || declared == "" && d.Has(m.locks...) {
			return m, true
		}
	}
	return m, false
}

var missingPackage = AnyOf(`Cannot find (?:module|package) '([^'./][^']*)'`)

// missingLocalPackage returns the path that package.json takes a missing package from.
func missingLocalPackage(d Dir, output string) string {
	name, manifest := Captured(missingPackage(), output), d.parse("package.json")
	source := manifest.Get("dependencies").Map()[name].Str + manifest.Get("devDependencies").Map()[name].Str
	if scheme, target, _ := strings.Cut(source, ":"); (Names{"file", "link", "portal"}).Match(scheme) {
		return target
	}
	return ""
}
