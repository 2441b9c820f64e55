# shellcheck shell=bash
# The set-up that the scripts share. It leaves standard input and output to the caller.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")

build_packages=(
    gcc libc6-dev cmake ninja-build pkg-config
    opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd
    libstb-dev libisal-dev libturbojpeg0-dev libopenexr-dev libjansson-dev libclang-19-dev
    libevent-dev libssl-dev libprotobuf-c-dev protobuf-c-compiler libzstd-dev libsqlite3-dev
)
# shellcheck disable=SC2034 # for the scripts that build or lint the benchmarks
peer_packages=(
    g++ ocl-icd-opencl-dev libstarpu-dev libtbb-dev libpthreadpool-dev
    libopencv-imgcodecs-dev libopencv-imgproc-dev pfstools pfstmo golly
    libopenmpi-dev openmpi-bin iproute2 default-jdk-headless
)
needed_packages=()

note() {
    printf '%s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

missing_packages() {
    local installed package
    installed=$(dpkg-query --show --showformat=' ${Package}:${db:Status-Status} ' "$@" 2>/dev/null)
    for package; do
        [[ $installed == *" $package:installed "* ]] || echo "$package"
    done
}

# Installs the Debian packages that building takes, and those given. Where it cannot, the build is
# tried all the same, since the software may have come another way.
install_packages() {
    needed_packages=("${build_packages[@]}" "$@")
    command -v apt-get >/dev/null || return 0
    mapfile -t needed_packages < <(set +e; missing_packages "${needed_packages[@]}")
    ((${#needed_packages[@]})) || return 0

    note "Installing ${needed_packages[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    {
        as_root "${apt[@]}" update || note "Going on with the package lists as they are."
        as_root "${apt[@]}" install --no-install-recommends --no-remove "${needed_packages[@]}" ||
            note "Could not install them. As root: apt-get install ${needed_packages[*]}"
    } </dev/null >&2
}

# CMake leaves the program out if a library is missing.
is_built() {
    [[ -x $root/build/$1/bin/cleave && $(ninja -C "$root/build/$1" -n) == *"no work to do"* ]]
}

configure() {
    cmake -S "$root" --preset "$1" --log-level=WARNING >/dev/null
}

# Builds a preset, and says nothing if that is up to date.
build() {
    mkdir -p "$root/build"
    (
        cd "$root" && flock 9 || exit # several scripts may start at once
        is_built "$1" && exit
        configure "$1" && cmake --build --preset "$1" && [[ -x build/$1/bin/cleave ]]
    ) </dev/null >&2 9>"$root/build/$1.lock" && return

    if ((${#needed_packages[@]})); then
        note "Cleave needs these Debian packages, or their like: ${needed_packages[*]}"
    fi
    return 1
}
