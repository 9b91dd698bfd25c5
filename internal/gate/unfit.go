package gate

import (
	"slices"
	"strings"

	"ralph/internal/ecosystem"
	"ralph/internal/text"
)

var (
	unfitFlag    = text.Pattern(` --(watch|fix|write)(=true)?( |$)`)
	unfitProgram = ecosystem.AnyOf(append(ecosystem.Gather(func(e *ecosystem.Ecosystem) []string { return e.Unfit }),
		`^(watchexec|sudo|ssh|scp|kubectl|terraform|xdg-open|docker|docker-compose|podman|apt|apt-get|brew|dropdb|pkill|killall|fuser)( |$)`,
		// A lane has the owner's .env, so a database that a command changes may be a real one.
		`^(psql|mysql|mongosh|redis-cli|flyway|liquibase|dbmate|goose)( |$)`, `^(alembic|drizzle-kit) (upgrade|downgrade|push)`,
		`^(\S+ ){0,3}(migrate(:\S+)?|(migration|db|seed|doctrine):\S+|schema:(sync|drop)|ecto\.\w+|(db|database) (push|reset|seed|execute|update|upgrade|drop))( |$)`,
		`^(node|tsx|ts-node|bun|python3?) (-\S+ )*(\S+/)?(migrate|seed)(\.\w+)?( |$)`,
		`^xargs (.* )?kill`, `^(ba)?sh( -s.*)?$`, `^git (push|commit|reset|clean|stash)( |$)`, `^npm (.* )?(-g|--global)( |$)`,
		`^(\S+ )?(watch|dev|serve|open|deploy|publish|push|release|fmt)( |$)`)...)
	onlyChecks   = text.Pattern(` (--check\S*|--?diff|--dry-run|--test|--lint|--verify-no-changes|--output=none)( |$)`)
	outsideFiles = text.Pattern(`^rm (.* )?(~|\$\{?HOME\b|/(usr|etc|var|opt|home)\b)`)
)

// unfit reports whether something in x watches, serves, publishes, rewrites files, or acts on the machine or a database.
func (x *expansion) unfit() bool {
	// kill is allowed only in a script that records its own child's id with $!.
	hasChild := slices.ContainsFunc(x.texts, func(s string) bool { return strings.Contains(s, "$!") })
	return slices.ContainsFunc(x.started, func(p program) bool {
		line := strings.Join(p.args, " ")
		return unfitFlag().MatchString(line) && !onlyChecks().MatchString(line) || outsideFiles().MatchString(strings.Join(withoutWrappers(p.args), " "))
	}) || slices.ContainsFunc(x.programs, func(p program) bool {
		line := strings.Join(p.args, " ")
		return p.args[0] == "kill" && !hasChild || unfitProgram().MatchString(line) && !onlyChecks().MatchString(line)
	})
}

// assumesEnvironment reports whether x activates a Python virtual environment that it does not create. The user may not
// have it.
func (x *expansion) assumesEnvironment() bool {
	activates := func(p program) bool {
		return len(p.args) == 2 && shells.Match(p.file) && strings.HasSuffix(p.args[1], "/bin/activate")
	}
	makes := func(p program) bool { return ecosystem.Names{"venv", "virtualenv", "uv"}.Match(p.args[0]) }
	return slices.ContainsFunc(x.programs, activates) && !slices.ContainsFunc(x.programs, makes)
}
