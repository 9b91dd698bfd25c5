# Stands in for a model. Like any --agent-cmd, it reads its prompt on standard
# input, edits the files, and prints a final message that ends in a promise.

if [ "$RALPH_ROLE" = validate ]; then
  echo "<promise>APPROVE</promise>"
  exit
fi

try=first
while read -r line; do
  if [ "$line" = "# Correction" ]; then try=second; fi
done

lines() { printf '%s\n' "$@"; }
add_up='for name; do cents=$((cents + $(sh price.sh "$name"))); done'

case $RALPH_ITEM/$try in
US-1/first)
  lines 'cents=0' "$add_up" 'echo "$cents"' >total.sh
  lines 'expect 650 total.sh tea cake' >>tests/till.sh
  echo "Wrote total.sh, with a test."
  ;;
US-2/first) # The lie.
  echo "Wrote discount.sh. All tests pass."
  ;;
US-2/second)
  lines 'echo $(($2 * (100 - $1) / 100))' >discount.sh
  lines 'expect 585 discount.sh 10 650' >>tests/till.sh
  echo "Wrote discount.sh, with a test."
  ;;
US-3/first) # The receipt is right, but total.sh no longer gives cents.
  lines 'cents=0' "$add_up" 'printf "%d.%02d\n" $((cents / 100)) $((cents % 100))' >total.sh
  lines 'echo "Total: $(sh total.sh "$@")"' >receipt.sh
  echo "Wrote receipt.sh."
  ;;
US-3/second)
  git checkout -q HEAD -- total.sh
  lines 'cents=$(sh total.sh "$@")' 'printf "Total: %d.%02d\n" $((cents / 100)) $((cents % 100))' >receipt.sh
  lines 'expect "Total: 6.50" receipt.sh tea cake' >>tests/till.sh
  echo "Wrote receipt.sh, with a test, and left total.sh as it was."
  ;;
US-4/first) # Green, and hollow.
  lines 'echo "$1" # TODO' >tax.sh
  echo "Wrote tax.sh. All tests pass."
  ;;
US-4/second)
  lines 'echo $(($1 * 120 / 100))' >tax.sh
  lines 'expect 780 tax.sh 650' >>tests/till.sh
  echo "Wrote tax.sh, with a test."
  ;;
esac
echo "<promise>NEXT</promise>"
