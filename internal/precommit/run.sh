# Runs a commit check on what is staged in a lane, from the root, and shows the changes that it made.
git add -u && staged=$(git write-tree) || exit
sh .git/.ralph-hook/command
status=$?
git diff --quiet --ignore-submodules "$staged" -- && exit $status

# A file that it changes on every run, as with a build number or the time, holds a stamp and no fix.
git add -u && fixed=$(git write-tree) || exit
if [ $status = 0 ]; then
	sleep 1
	sh .git/.ralph-hook/command >/dev/null 2>&1
	git -c core.quotePath=false diff --name-only --no-renames --ignore-submodules "$fixed" -- >.git/.ralph-hook/stamped
	while IFS= read -r file; do set -- "$@" ":(exclude,literal)$file"; done <.git/.ralph-hook/stamped
fi
if ! git diff --quiet --ignore-submodules "$staged" "$fixed" -- . "$@"; then
	printf '\nIt made these changes:\n\n'
	git diff --no-color --no-ext-diff --ignore-submodules -U1 "$staged" "$fixed" -- . "$@" |
		awk '(size += length + 1) < 1800; END { if (size >= 1800) print "[and more]" }'
fi
exit $status
