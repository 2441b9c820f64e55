#!/usr/bin/env bash
# snippets.sh BUILD_FOLDER [PAGE...]: checks every fenced block of the docs, or of those pages,
# against an installation of that build.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
export ROOT=${here%/tests/docs} BUILD

# The blocks discover nodes and take fixed ports, so they get a network that leads nowhere.
if [[ ! -v IS_ISOLATED ]] && unshare -rn ip link add eth0 type veth peer name eth1; then
    IS_ISOLATED=1 exec unshare -rn "$0" "$@"
fi

BUILD=$(realpath "$1")
pages=("${@:2}")
((${#pages[@]})) || pages=("$ROOT/README.md" "$ROOT"/docs/*.md)
export SCRATCH
SCRATCH=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$SCRATCH"' EXIT
export PREFIX=$SCRATCH/prefix
export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig CMAKE_PREFIX_PATH=$PREFIX CMAKE_GENERATOR=Ninja

# extract PAGE: writes each block to a file of its own, and prints its line and its label.
extract() {
    awk '
        match($0, /^ *(```|~~~)/) {
            block = block ? "" : "block." FNR
            indent = RLENGTH - 3
            if (block) {
                printf "" >block
                print FNR, substr($0, RLENGTH + 1)
            }
            next
        }
        block { print substr($0, indent + 1) >block }
        END { if (block) print FNR, "unclosed" }' "$1"
}

# A page's blocks run in turn in one folder, which has the files that the docs take as given.
furnish() {
    cp -r "$ROOT"/examples/{first_kernel/{main.c,scale.cl},android/src} \
        "$ROOT"/examples/shared_kernel/{kernels.[ch],primes.cl} \
        "$ROOT"/tests/package/translated/{total.c,factor.h} "$BUILD/lib/libprimes.so" .
    cp -r "$ROOT/examples" .
    cp scale.cl blur.cl
    mkdir -p docs photos scripts build/{release,test/bin,fuzz/tests}
    echo 'int main(void) {}' | tee idle.c data.bin scan.pdf >monsoon.csv
    printf '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\nabc\200cba\202' >photo.hdr
    echo "bo\$2bo\$3o!" >gun.rle
    ln -s "$BUILD/lib" build/release/lib
    local path
    for path in "$ROOT"/scripts/* "$ROOT"/build/{test/bin/cleave-sim,fuzz/tests/fuzz_protocol}; do
        ln -s "$here/stand_in.sh" "${path#"$ROOT/"}"
    done
}

# Four nodes on mains power, at the address that docs/web.md has.
start_group() {
    ip -batch - <<'END'
link set lo up
link add eth0 up type veth peer name eth1
link set eth1 up
address add 192.168.1.20/24 broadcast + dev eth0
END
    mkdir -p sys/class/power_supply/ac
    echo Mains >sys/class/power_supply/ac/type
    echo 1 >sys/class/power_supply/ac/online
    export CLEAVE_SYSFS=$PWD/sys
    "$PREFIX/bin/cleave" group new group.key >/dev/null
    local name join=()
    for name in desk laptop nas server; do
        mkfifo "$name.out"
        "$PREFIX/bin/cleave" node --group group.key --name $name --state $name --devices host \
            "${join[@]}" >"$name.out" 2>/dev/null &
        exec {output}<"$name.out"
        read -ru "$output"
        join=(--join 127.0.0.1)
    done
}

# is_excerpt BLOCK FILE: each line of the block starts a line of the file, in that order.
is_excerpt() {
    sed "s|'../cleave'|'../..'|" "$1" | awk '
        { sub(/^ +/, "") }
        NR == FNR { wanted[count++] = $0; next }
        found < count && substr($0, 1, length(wanted[found + 0])) == wanted[found + 0] { found++ }
        END { if (found < count) { print FILENAME " lacks: " wanted[found + 0]; exit 1 } }' - "$2"
}

# Either a whole file, or definitions and then statements that may use context.c.
check_c() {
    local generated compile
    mapfile -t generated < <(find "$BUILD/examples" -name '*.cl.h' -printf '-I%h\n')
    compile=(cc -std=c11 -Wall -Wextra -Werror -Wno-unused-{function,variable,but-set-variable}
        "-I$PREFIX/include" "${generated[@]}" -c -o /dev/null -x c)
    "${compile[@]}" "$1" 2>/dev/null && return
    awk '
        !is_open && /^[a-z]/ && !/^(static|typedef) / { is_open = 1; printf "void fragment(void) { " }
        { print }
        END { if (is_open) print "}" }' "$1" | "${compile[@]}" -include "$here/context.c" -
}

# Gives the block the project and the program that it lacks. Cleave itself is only configured.
check_cmake() (
    local app ways_in='add_subdirectory|FetchContent'
    ln -s "$ROOT" cleave && ln -s "$ROOT" ../cleave
    trap 'rm cleave ../cleave' EXIT # or `--state ~/cleave` would write into the source
    {
        grep -q '^project' "$1" || printf 'cmake_minimum_required(VERSION 3.22)\nproject(app C)\n'
        grep -Eq "find_package|$ways_in" "$1" || echo 'find_package(Cleave REQUIRED)'
        if app=$(grep -Eom 1 '\w*app\b' "$1" | head -n 1) && ! grep -Eq '^add_' "$1"; then
            echo "add_executable($app idle.c)"
        fi
        cat "$1"
    } >CMakeLists.txt
    cmake -B "$1.build" -DCLEAVE_KERNEL_BASELINE_ONLY=ON -DCLEAVE_KERNEL_OPTIMIZATION=-O0 \
        "-DFETCHCONTENT_SOURCE_DIR_CLEAVE=$ROOT" --no-warn-unused-cli &&
        { grep -Eq "$ways_in" "$1" || cmake --build "$1.build"; }
)

# A class is saved for the page's commands. Members and statements are put into a Context.
save_java() {
    local class
    if class=$(grep -Po '^public class \K\w+' "$1"); then
        cp "$1" "$class.java"
        return
    fi
    class=${PWD##*/}_${1##*.}
    class=${class//-/_}
    local opening='void fragment() {' closing='}'
    ! grep -Eq '^(private|public) ' "$1" || opening='' closing=''
    printf 'import cleave.*; import java.io.File; abstract class %s extends Context { %s\n%s\n%s}\n' \
        "$class" "$opening" "$(<"$1")" "$closing" >"$class.java"
}

# Runs the script on its input, with no program in reach but through stand_in.sh.
run_script() {
    local handler="command_not_found_handle() { '$here/stand_in.sh' \"\$@\"; }"
    HOME=$PWD REAL_PATH=$PATH timeout 120 env PATH="$SCRATCH/bash" \
        bash -o pipefail -c "$handler; $(cat)"
}

# Each command must succeed. In a block with prompts, the other lines are output.
check_sh() {
    awk '
        NR == 1 { has_prompts = /^[a-z]*\$ / }
        !has_prompts || goes_on || sub(/^[a-z]*\$ +/, "") {
            goes_on = /\\$/
            print goes_on ? $0 : $0 "\n((! $?)) || exit"
        }' "$1" | run_script
}

# The commands must print the other lines, and may add their time.
check_console() {
    diff <(grep -v '^\$ ' "$1") \
        <(sed -n 's/^\$ //p' "$1" | AS_TYPED=1 run_script 2>&1 | grep -v "^computed in ")
}

# check BLOCK LABEL
check() {
    case $2 in
    c | cmake) "check_$2" "$1" ;;
    sh | console) [[ ! -v IS_ISOLATED ]] || "check_$2" "$1" ;;
    groovy) is_excerpt "$1" "$ROOT/examples/android/build.gradle" ;;
    xml) is_excerpt "$1" "$ROOT/examples/android/src/main/AndroidManifest.xml" ;;
    java) ;; # all at once, at the end
    text) ! grep -E '^(\$|cleave) ' "$1" ;; # a command is not output
    *' renderscript') ;;
    *) echo "there is no check for a block labelled '$2'; output is 'text'" && false ;;
    esac
}

# check_page PAGE pass|fail
check_page() {
    local folder line label verdict
    folder=$SCRATCH/pages/$(basename "$1" .md)
    mkdir "$folder"
    cd "$folder"
    extract "$1" >blocks
    [[ -s blocks ]] || return 0
    furnish
    while read -r line label; do
        [[ $label != java ]] || save_java "block.$line"
    done <blocks
    while read -r line label; do
        check "block.$line" "$label" </dev/null &>log && verdict=pass || verdict=fail
        ((++count))
        if [[ $verdict != "$2" ]]; then
            echo "== ${1#"$ROOT/"}:$line should $2"
            failures+=("${1#"$ROOT/"}:$line")
            cat log
        fi
    done <blocks
}

mapfile -t pages < <(realpath "${pages[@]}")
cd "$SCRATCH"
cmake --install "$BUILD" --prefix "$PREFIX" >/dev/null
mkdir pages bash
ln -s "$BASH" bash/bash
[[ ! -v IS_ISOLATED ]] || start_group

failures=() count=0
for page in "${pages[@]}"; do
    check_page "$page" pass
done
echo "$count blocks"
find "$SCRATCH/pages" -maxdepth 2 -name '*.java' -exec javac -J-XX:TieredStopAtLevel=1 \
    -J-XX:+UseSerialGC -cp "$BUILD/lib/cleave.jar" -d "$SCRATCH" "$here/Context.java" {} + ||
    failures+=(Java)
if [[ -v IS_ISOLATED ]]; then
    check_page "$here/wrong.md" fail
fi

if ((${#failures[@]})); then
    echo "FAILED: ${failures[*]}"
    exit 1
elif [[ ! -v IS_ISOLATED ]]; then
    echo "SKIPPED: the sh blocks, as the system forbids network namespaces"
    exit 77
fi
