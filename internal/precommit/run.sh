# Runs a commit check on what is staged in a lane, and fails if that changes a file.
# This folder came in the tree, so it first moves out of the hook's sight.
cd "$(dirname "$0")/.." || exit
mv .ralph-hook .git/ && git add -u || exit
staged=$(git write-tree) || exit
sh .git/.ralph-hook/command
status=$?
git diff --quiet --ignore-submodules "$staged" -- && exit $status
printf '\nIt made these changes:\n\n'
git diff --no-color --no-ext-diff --ignore-submodules -U1 "$staged" -- |
	awk '(size += length + 1) < 1800; END { if (size >= 1800) print "[and more]" }'
exit 1
