# shellcheck shell=bash
# Moves to a scratch folder, and defines the checks that both ways of getting Cleave must pass.

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# prints TEXT COMMAND...
prints() {
    local output
    output=$("${@:2}") || fail "${*:2}"
    [[ $output == "$1" ]] || fail "${*:2} printed '$output', not '$1'"
}

# build_project NAME CMAKE_OPTION...: pkg-config is out of reach, as no user of Cleave needs it.
build_project() {
    cmake -S "$here/$1" -B "$1" -DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON --no-warn-unused-cli \
        "${@:2}"
    cmake --build "$1"
}

# check_apps FOLDER [SUFFIX]
check_apps() {
    prints 333833500 "$1/squares${2-}" host
    prints 333833500 "$1/squares${2-}" opencl
    prints "1 1000 1000 2" "$1/counts${2-}"
}
