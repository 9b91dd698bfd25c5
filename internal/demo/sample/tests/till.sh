# expect WANT SCRIPT ARG...
expect() {
  want=$1 && shift && got=$(sh "$@")
  [ "$got" = "$want" ] || { echo "FAIL: $* gave $got, want $want"; exit 1; }
}

expect 250 price.sh tea
