package plan

import (
	"path"
	"slices"
	"strings"
)

// launchers run the command that follows them.
var launchers = []string{
	"env", "exec", "sudo", "nohup", "nice", "cross-env", "npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn dlx",
	"uv run", "uvx", "poetry run", "pipenv run", "bundle exec", "python", "python3",
}

// scriptRunners take a script's name; one of servingScripts never ends.
var (
	scriptRunners  = []string{"npm run", "npm", "pnpm run", "pnpm", "yarn run", "yarn", "bun run", "bun", "deno task", "turbo run", "turbo", "make", "just"}
	servingScripts = []string{"dev", "start", "serve", "preview", "watch", "storybook"}
)

// servers are the leading words of commands that run until they are stopped.
var servers = []struct {
	command string
	with    []string // only with one of these flags
	unless  []string // but not with one of these words
}{
	{command: "vite", unless: []string{"build", "optimize"}},
	{command: "vitest watch"}, {command: "vitest dev"}, {command: "cypress open"},
	{command: "playwright test", with: []string{"--ui"}},
	{command: "next dev"}, {command: "next start"}, {command: "nuxt dev"}, {command: "nuxi dev"},
	{command: "astro dev"}, {command: "astro preview"}, {command: "wrangler dev"}, {command: "wrangler pages dev"},
	{command: "ng serve"}, {command: "expo start"}, {command: "storybook dev"}, {command: "react-scripts start"},
	{command: "webpack serve"}, {command: "webpack-dev-server"}, {command: "nodemon"}, {command: "tsx watch"},
	{command: "serve"}, {command: "http-server"}, {command: "live-server"},
	{command: "tsc", with: []string{"-w"}}, {command: "webpack", with: []string{"-w"}}, {command: "rollup", with: []string{"-w"}},
	{command: "rails server"}, {command: "rails s"}, {command: "jekyll serve"}, {command: "hugo server"}, {command: "mkdocs serve"},
	{command: "http.server"}, {command: "manage.py runserver"}, {command: "flask run"}, {command: "fastapi dev"},
	{command: "uvicorn"}, {command: "gunicorn", unless: []string{"--check-config"}}, {command: "streamlit run"}, {command: "ptw"},
	{command: "php", with: []string{"-S"}}, {command: "php artisan serve"}, {command: "mix phx.server"},
	{command: "cargo watch"}, {command: "dotnet watch"}, {command: "air"}, {command: "watch"}, {command: "watchexec"},
	{command: "docker compose up", unless: composeEnds}, {command: "docker-compose up", unless: composeEnds},
	{command: "tail", with: []string{"-f", "-F", "--follow"}}, {command: "sleep infinity"},
}

var composeEnds = []string{"-d", "--detach", "--wait", "--no-start", "--exit-code-from", "--abort-on-container-exit"}

// valueFlags take the next word, which is then no subcommand.
var valueFlags = []string{"-C", "--prefix", "--dir", "--cwd", "--filter", "--workspace", "--file", "--profile", "--project-name"}

// neverExits reports whether a command is a known server or watcher.
func neverExits(args []string) bool {
	has := func(flags ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool {
			name, value, _ := strings.Cut(arg, "=")
			return slices.Contains(flags, name) && value != "false"
		})
	}
	if len(args) == 0 || args[0] == "timeout" || has("--help", "--version") {
		return false
	}
	if has("--watch", "--watchAll", "--watch-all", "--looponfail") && args[0] != "gh" && !slices.Contains(args, "false") {
		return true
	}
	line := subcommands(args)
	for _, launcher := range launchers {
		line = strings.TrimPrefix(line, launcher+" ")
	}
	for _, runner := range scriptRunners {
		if rest, ok := strings.CutPrefix(line, runner+" "); ok {
			script, _, _ := strings.Cut(rest, " ")
			if slices.Contains(servingScripts, script) || strings.HasSuffix(script, ":watch") || strings.HasSuffix(script, ":dev") && strings.HasPrefix(script, "start") {
				return true
			}
			if runner != "make" && runner != "just" {
				line = rest // pnpm vite
			}
			break
		}
	}
	for _, server := range servers {
		if strings.HasPrefix(line, server.command+" ") && (server.with == nil || has(server.with...)) && !has(server.unless...) {
			return true
		}
	}
	return false
}

// subcommands returns the words that are neither flags nor variables, each followed by a space.
func subcommands(args []string) string {
	var line strings.Builder
	for i, arg := range args {
		isValue := i > 0 && (slices.Contains(valueFlags, args[i-1]) || args[i-1] == "-f" && args[0] != "tail")
		if !isValue && !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			line.WriteString(path.Base(arg) + " ")
		}
	}
	return line.String()
}
