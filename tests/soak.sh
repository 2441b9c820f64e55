#!/usr/bin/env bash
# soak.sh CLEAVE [SECONDS] [SEED]: eight nodes on loopback take tasks, puts and deletions, while six
# of them are killed and restarted, one at a time. Every result and every acknowledged file must be
# right, and the other two nodes must not grow.
set -euo pipefail
cleave=$(realpath "$1") seconds=${2:-1200}
RANDOM=${3:-1}
scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$scratch"' EXIT
cd "$scratch"
export CLEAVE_SYSFS=/nonexistent

readonly NODES=8 SPARED=2 NAMES=24
pids=() addresses=()
declare -A tally=()

fail() {
    echo "FAILED after $SECONDS s: $*" >&2
    tail -n 5 errors >&2
    exit 1
}

start_node() {
    local line output
    rm -f ready && mkfifo ready
    "$cleave" node --group key --name "n$1" --state "state$1" --listen 127.0.0.1:0 --devices host \
        --threads 1 --cpu-limit 15 --cell-size 3 ${addresses[0]:+--join "${addresses[0]}"} \
        >ready 2>>"n$1.log" &
    pids[$1]=$!
    exec {output}<ready
    read -ru "$output" -t 30 line || fail "node $1 did not start"
    exec {output}<&-
    addresses[$1]=${line##* }
}

in_group() {
    timeout 120 "$cleave" "$@" --group key --join "${addresses[RANDOM % SPARED]}" 2>errors
}

# compare WORKLOAD...: what it prints or writes to out.*, alone and in the group.
compare() {
    "$cleave" "$@" --devices host >alone 2>errors
    [[ $* != *out.* ]] || cat out.* >alone
    rm -f out.*
    in_group "$@" --devices host --threads 1 --cpu-limit 10 "${extra[@]}" >shared || fail "$*"
    [[ $* != *out.* ]] || cat out.* >shared
    rm -f out.*
    cmp -s alone shared || fail "$* ${extra[*]} gave another result"
}

do_mandelbrot() {
    compare mandelbrot -o out.pgm --size "$((200 + RANDOM % 400))x$((300 + RANDOM % 900))" \
        --center -0.7436,0.1318 --span "2e-$((3 + RANDOM % 3))" --iterations 4000
}

do_durable() {
    local extra=(--durable --state origin)
    do_mandelbrot
}

do_recruit() {
    local extra=(--helpers 3)
    compare mersenne 2 $((1500 + RANDOM % 1500))
}

do_life() {
    compare life r.cells --size 1024x2048 --steps $((200 + RANDOM % 800)) --halo 32 -o out.rle
}

do_put() {
    local name=$((RANDOM % NAMES))
    head -c $((RANDOM * (RANDOM % 200))) /dev/urandom >new
    in_group store put new "$name" >/dev/null || fail "a put"
    mv new "files/$name"
}

check_file() {
    if [[ -e files/$1 ]]; then
        in_group store get "$1" - | cmp -s - "files/$1" || fail "file $1 is lost or wrong"
    elif in_group store get "$1" - >/dev/null; then
        fail "file $1 has come back"
    fi
}

do_get() {
    check_file $((RANDOM % NAMES))
}

do_delete() {
    local name=$((RANDOM % NAMES))
    if [[ -e files/$name ]]; then
        in_group store rm "$name" >/dev/null || fail "a deletion"
        rm "files/$name"
    fi
}

# The kill falls somewhere in the deed, and the node stays away for one more.
do_kill() {
    local victim=$((SPARED + RANDOM % (NODES - SPARED)))
    (sleep "0.$((RANDOM % 10))$((RANDOM % 10))" && kill -KILL "${pids[victim]}") &
    local killer=$!
    {
        do_some_deed
        wait "$killer"
        wait "${pids[victim]}" || true
    } 2> >(grep -v Killed >&2)
    do_some_deed
    start_node "$victim"
}

do_some_deed() {
    local deeds=(mandelbrot durable recruit life put put get get delete "$@")
    local deed=${deeds[RANDOM % ${#deeds[@]}]}
    "do_$deed"
    tally[$deed]=$((${tally[$deed]:-0} + 1))
}

# The greatest memory in kB, and number of descriptors, that a spared node has in each quarter.
memory=(0 0 0 0) descriptors=(0 0 0 0)
measure() {
    local quarter=$((SECONDS < seconds ? 4 * SECONDS / seconds : 3)) pid size open
    for pid in "${pids[@]:0:SPARED}"; do
        size=$(awk '/^RssAnon/ { print $2 }' "/proc/$pid/status")
        open=("/proc/$pid/fd"/*)
        memory[quarter]=$((size > memory[quarter] ? size : memory[quarter]))
        descriptors[quarter]=$((${#open[@]} > descriptors[quarter] ? ${#open[@]} : descriptors[quarter]))
    done
}

extra=()
mkdir files
printf '.OO\nOO.\n.O.\n' >r.cells
"$cleave" group new key >/dev/null
for ((node = 0; node < NODES; node++)); do
    start_node "$node"
done
while ((SECONDS < seconds)); do
    do_some_deed kill
    measure
done
for ((name = 0; name < NAMES; name++)); do
    check_file "$name"
done
kill -0 "${pids[@]}" || fail "a node has died"

for deed in "${!tally[@]}"; do
    echo "$deed: ${tally[$deed]}"
done
echo "memory by quarter, in kB: ${memory[*]}"
echo "descriptors by quarter: ${descriptors[*]}"
((memory[3] <= memory[1] * 5 / 4 && descriptors[3] <= descriptors[1] + NODES)) || fail "a node grows"
