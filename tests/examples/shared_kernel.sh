#!/usr/bin/env bash
# shared_kernel.sh CLEAVE SHARED_KERNEL LIBPRIMES: the example's origin gets help from its own
# helper, and from `cleave node` with its library.
set -euo pipefail
cleave=$1 example=$2 library=$3
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/../package/common.sh"

# is_helped_by COMMAND...
is_helped_by() {
    local address output
    coproc exec setpriv --pdeathsig KILL "$@"
    local helper=$!
    read -r _ _ address <&"${COPROC[0]}" || fail "$* did not start"
    # On a busy machine the origin may be done before the helper has had a turn.
    for _ in {1..10}; do
        output=$("$example" key 127.0.0.1:0 "$address" 2000000)
        [[ $output == "148933 primes below 2000000; "* ]] || fail "the origin printed '$output'"
        [[ $output == *" tested 0 "* ]] || break
    done
    [[ $output != *" tested 0 "* ]] || fail "$* took no part"
    kill "$helper"
    wait "$helper" || fail "$* did not end well"
}

mkdir vendors
export OCL_ICD_VENDORS=$PWD/vendors
"$cleave" group new key
is_helped_by "$example" key 127.0.0.1:0
is_helped_by "$cleave" node --group key --listen 127.0.0.1:0 --kernels "$library"
