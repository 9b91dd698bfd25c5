#!/bin/sh
# Stands on PATH for go, node, bun, mix, dart and Python's launchers while a gate runs,
# so that a test runner leaves its results in $RALPH_TEST_EVENTS however deep it is called.
# The caller sees the exit status and the kind of output that it asked for.
bin=${0%/*} program=${0##*/} events=${RALPH_TEST_EVENTS-}
hooks=${bin%/*} rest=$PATH
while case $rest in *"$bin:"*) ;; *) false ;; esac; do
	rest=${rest%%"$bin:"*}${rest#*"$bin:"}
done
real=$(PATH=$rest && command -v "$program") || {
	echo "sh: $program: command not found" >&2
	exit 127
}
[ -d "$events" ] || PATH=$rest exec "$real" "$@"

# A tool that the gate's PATH lacks is taken from the system's standard one.
for tool in mktemp tee awk cat; do
	command -v $tool >/dev/null || eval "$tool() { command -p $tool \"\$@\"; }"
done

# runs_tests tells whether a call is that of a test runner itself. preload.cjs knows Jest, Vitest and Mocha.
runs_tests() {
	case "$program ${1-}" in
	"go test" | "bun test" | "deno test" | "cargo test" | "cargo nextest" | "mix test" | "dart test" | "flutter test" | "swift test" | "dotnet test") ;;
	"pytest "* | "ctest "* | "rspec "* | "phpunit "* | "gotestsum "* | "php "*phpunit | "php "*pest | "rake test" | "rake spec") ;;
	*)
		case "$program $* " in
		node*" --test "* | python*" -m pytest "* | python*" -m unittest "* | mvn*" test "* | gradle*" test "*) ;;
		"uv run"*" pytest "* | "uv run"*" unittest "* | "poetry run"*" pytest "* | "poetry run"*" unittest "*) ;;
		"bundle exec rspec "* | "bundle exec rake test "* | "bundle exec rake spec "* | "php artisan test "*) ;;
		*) false ;;
		esac
		;;
	esac
}

# With RALPH_GO_ON a failed runner stops nothing, unless Nx or Turborepo would remember its task as passed.
if [ "${RALPH_GO_ON-}" ] && [ -z "${NX_TASK_HASH-}${TURBO_HASH-}" ] && runs_tests "$@"; then
	RALPH_GO_ON= "$0" "$@" || mktemp "$events/stop.XXXXXX" >/dev/null
	exit
fi

# claim keeps runners that the tests themselves start out of the results.
claim() {
	unset RALPH_TEST_EVENTS
	PATH=$rest
}

# terse turns the output of go test -v back into what go test prints.
terse() {
	awk -v listed="$1" '
		function flush(i) { for (i = 0; i < n; i++) print held[i]; n = 0 }
		/^=== [A-Z]+ / || /^ *--- (PASS|SKIP): / { next }
		!listed { print; next }
		/^ok  \t/ { n = 0 }
		{ held[n++] = $0 }
		/^(ok  |FAIL|\?   )\t/ || /^\t.*\tcoverage: / { flush(); fflush() }
		END { flush() }'
}

go_test() {
	listed=0 verbose=-v
	for arg in ${GOFLAGS-} "$@"; do
		case ${arg#-} in
		c | n | h | help | -help | C | C=* | v=false | list | list=* | bench | bench=* | fuzz | fuzz=*)
			case $arg in -*) exec "$real" test "$@" ;; esac
			;;
		esac
		case $arg in
		-v | --v | -v=* | -test.v | -json | --json | -json=true) verbose= ;;
		-*) ;;
		. | */*) listed=1 ;;
		esac
	done
	out=$(mktemp "$events/go.XXXXXX") || exec "$real" test "$@"
	{
		code=$({
			{
				"$real" test $verbose "$@" 3>&- 4>&-
				echo $? >&3
			} | tee "$out" | if [ "$verbose" ]; then terse $listed; else cat; fi >&4
		} 3>&1)
	} 4>&1
	[ "$code" = 0 ] && exit 0
	# A module with no packages yet has no tests to fail.
	case " $* " in
	*" ./... "*) [ -s "$out" ] || [ "$("$real" list ./... 2>/dev/null || echo failed)" ] || exit 0 ;;
	esac
	unbuilt=$(awk '/^FAIL\t.* \[(build|setup) failed\]$/ { print $2 }' "$out")
	[ "$unbuilt" ] && "$real" list -e -f \
		'{{if not (or .TestGoFiles .XTestGoFiles)}}untested	{{.ImportPath}}{{end}}' \
		$unbuilt >>"$out" 2>/dev/null
	exit "${code:-1}"
}

# node_test adds a reporter. Node wants as many destinations as reporters, and
# has defaults for both only while there is no second reporter.
node_test() {
	testing= reporter= destination= takes_value=
	for arg in ${NODE_OPTIONS-} "$@"; do
		case $arg in
		--test) testing=1 ;;
		--test-reporter | --test-reporter=*) reporter=1 ;;
		--test-reporter-destination*) destination=1 ;;
		-*) ;;
		*) [ "$takes_value" ] || break ;;
		esac
		case $arg in
		*=* | --test-only | --test-force-exit) takes_value= ;;
		-r | -C | --require | --import | --*loader | --conditions | --env-file | --test-*) takes_value=1 ;;
		*) takes_value= ;;
		esac
	done
	[ "$testing" ] || return
	claim
	case ${NODE_OPTIONS-} in *--test-reporter*) return ;; esac
	case $("$real" --version) in
	v?.* | v1?.*) return ;;
	v2[012].*) default=tap ;;
	*) default=spec ;;
	esac
	[ "$destination" ] || set -- --test-reporter-destination=stdout "$@"
	[ "$reporter" ] || set -- --test-reporter=$default "$@"
	out=$(mktemp "$events/events.XXXXXX") || return
	exec "$real" --test-reporter="$hooks/reporter.cjs" --test-reporter-destination="$out" "$@"
}

case $program in
go)
	claim
	if [ "${1-} ${3-}" = "-C test" ] && cd "$2" 2>/dev/null; then shift 2; fi
	if [ "${1-}" = test ]; then
		shift
		go_test "$@"
	fi
	;;
node)
	node_test "$@"
	case ${NODE_OPTIONS-} in
	*"$hooks/preload.cjs"*) ;;
	*) [ "$testing" ] || export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require \"$hooks/preload.cjs\"" ;;
	esac
	;;
bun)
	case "$* " in
	*" --reporter"*) ;;
	"test "*)
		out=$(mktemp "$events/events.XXXXXX") || exec "$real" "$@"
		claim
		shift
		"$real" test --reporter=junit --reporter-outfile="$out.xml" "$@"
		code=$?
		case "$code $*" in [!0]*" --bail"*) echo '{"file": "*", "outcome": "failed"}' >"$out" ;; esac
		exit $code
		;;
	esac
	;;
mix)
	if [ "${1-}" = test ] && out=$(mktemp "$events/events.XXXXXX"); then
		claim
		RALPH_MIX_EVENTS=$out exec elixir -r "$hooks/ralph.exs" -S mix "$@"
	fi
	;;
dart | flutter)
	if [ "${1-}" = test ] && out=$(mktemp "$events/dart.XXXXXX"); then
		claim
		shift
		exec "$real" test --file-reporter "json:$out" "$@"
	fi
	;;
*) # A script may have set PYTHONPATH anew, which hides the hooks for pytest and unittest.
	case :${PYTHONPATH-}: in
	*":$hooks:"*) ;;
	*) export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$hooks" ;;
	esac
	;;
esac

# A version manager's own stand-in may hand the call back to PATH.
[ "${RALPH_SHIM-}" = "$$ $program" ] && PATH=$rest
RALPH_SHIM="$$ $program" exec "$real" "$@"
