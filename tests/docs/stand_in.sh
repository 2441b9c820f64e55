#!/usr/bin/env bash
# stand_in.sh PROGRAM WORD..., or a link to it by the program's name: what a command in the docs
# does under snippets.sh. A program that is not listed at the end fails.
set -euo pipefail
PATH=$REAL_PATH
[[ $0 == */stand_in.sh ]] || set -- "$0" "$@"

# Once the parser has seen the real values, these take their place. Every machine is this one.
declare -A replacements=(
    [--size]=64x48 [--iterations]=100 [--count]=64 [--seeds]=2 [--nodes]=20 [--graphs]=2
    [--join]=127.0.0.1)
[[ ! -v AS_TYPED ]] || replacements=([--join]=127.0.0.1) # where the output is checked

fail() {
    echo "$*" >&2
    exit 1
}

parse() {
    "$@" --help >/dev/null
}

# Sets `words` to the command, made small. Every group is the one that is running.
adapt() {
    local word previous=none
    words=()
    for word; do
        [[ $previous != --group ]] || install -m 600 "$SCRATCH/group.key" "$word"
        words+=("${replacements[$previous]-$word}")
        previous=$word
    done
    if [[ " $* " == *" mandelbrot "* ]]; then
        words+=(--size "${replacements[--size]}")
    fi
}

run_small() {
    parse "$@"
    adapt "$@"
    "${words[@]}"
}

# A server must say where it listens, and then end well when asked to.
run_server() {
    parse "$@"
    adapt "$@"
    [[ $* != *--group* ]] || words+=(--listen 127.0.0.1:0)
    coproc { exec "${words[@]}"; }
    local server=$! output
    exec {output}<&"${COPROC[0]}"
    read -ru "$output"
    kill "$server"
    wait "$server"
}

run_cleave() {
    case $1 in
    node | serve) run_server "$PREFIX/bin/cleave" "$@" ;;
    *) run_small "$PREFIX/bin/cleave" "$@" ;;
    esac
}

# The launcher's own options are for a cluster, and go unchecked.
run_ranks() {
    while [[ $1 != cleave-mpi ]]; do
        shift
    done
    adapt "${@:2}"
    parse "$PREFIX/bin/cleave" "${@:2}"
    mpirun --allow-run-as-root --oversubscribe --mca plm isolated --mca pml ob1 \
        --mca btl self,vader --mca oob_tcp_if_include lo -n 2 "$PREFIX/bin/cleave-mpi" "${words[@]}"
}

run_adb() {
    local line
    if [[ $1 == shell && $* == *"cleave "* ]]; then
        read -ra line <<<"$*"
        while [[ ${line[0]} != *cleave ]]; do
            line=("${line[@]:1}")
        done
        run_cleave "${line[@]:1}"
    fi
}

is_preset() {
    [[ $(cmake -S "$ROOT" --list-presets) == *"\"$1\""* ]] || fail "there is no preset $1"
}

# Of a command that builds Cleave, the names must exist.
run_cmake() {
    [[ $* == *--preset* ]] || exec cmake "$@"
    while (($#)); do
        case $1 in
        --preset) is_preset "$2" ;;
        --target) ninja -C "$BUILD" -t query "$2" >/dev/null ;;
        -D*) grep -q "^$(cut -d = -f 1 <<<"${1#-D}"):" "$BUILD/CMakeCache.txt" || fail "unknown $1" ;;
        esac
        shift
    done
}

parse_bench() {
    if [[ $1 == rig ]]; then
        parse "$BUILD/bin/bench-rig" "${@:2}"
        return
    fi
    parse "$BUILD/tests/bench-options" "$@"
    for ((i = 1; i <= $#; i++)); do
        [[ ${!i} != -* ]] || break
        grep -rqF "\"${!i}\"" "$ROOT/bench/rows" || fail "${!i} is neither a suite nor a row"
    done
}

case $1 in
cleave | scripts/run) run_cleave "${@:2}" ;;
cleave-sim | */cleave-sim) run_small "$BUILD/bin/cleave-sim" "${@:2}" ;;
cleave-bench | scripts/bench) parse_bench "${@:2}" ;;
cleavec) "$PREFIX/bin/cleavec" "${@:2}" ;;
mpirun | srun) run_ranks "$@" ;;
adb) run_adb "${@:2}" ;;
cmake) run_cmake "${@:2}" ;;
scripts/cross) is_preset "$2" ;;
java) java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC "${@:2}" ;;
awk | cat | cc | od | pkg-config | tar) "$@" ;;
scp | sudo | scripts/test | scripts/fuzz | */fuzz_protocol) ;;
*) fail "tests/docs/stand_in.sh does not know how to check '$1'" ;;
esac
