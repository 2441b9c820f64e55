#!/usr/bin/env bash
# installed.sh BUILD_FOLDER: packs Cleave, unpacks it elsewhere, and uses it in every way.
set -euo pipefail
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

needed_by() {
    objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }'
}

# check_program PREFIX
check_program() {
    "$1/bin/cleave" mandelbrot --size 8x8 -o set.png
    "$1/bin/cleave" tonemap set.png -o mapped.jpg
    [[ -s mapped.jpg ]] || fail "the installed program wrote no picture"
    rm set.png mapped.jpg
    [[ $(needed_by "$1/bin/cleave") != *libmpi* ]] || fail "cleave needs MPI"
}

# check_debian_package BUILD_FOLDER
check_debian_package() {
    cpack --config "$1/CPackConfig.cmake" -G DEB -D CPACK_COMPONENTS_ALL=program -B deb >/dev/null
    [[ $(dpkg-deb --field deb/cleave_*.deb Depends) == *libturbojpeg* ]] ||
        fail "the package does not name what it needs"
    dpkg-deb --extract deb/cleave_*.deb root
    check_program root/usr
}

check_manual() {
    local page option
    page=$(groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/cleave.1" 2>warnings)
    [[ ! -s warnings ]] || fail "$(cat warnings)"
    for option in "cleave store (put LOCAL NAME" "--cpu-limit PERCENT" "--state ~/cleave"; do
        [[ $page == *"$option"* ]] || fail "the manual page lacks '$option'"
    done
}

# completions WORD...: what bash offers for the last word after "cleave".
completions() {
    local COMP_WORDS=(cleave "$@") COMP_CWORD=$# COMPREPLY
    # shellcheck source=/dev/null
    source "$prefix/share/bash-completion/completions/cleave"
    _cleave cleave "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[*]}"
}

check_completion() {
    prints "status store" completions st
    prints "put get ls rm" completions --json store ""
    prints --gamma completions tonemap in.hdr --ga
    prints "mce mps" completions mandelbrot --policy m
    prints float completions mandelbrot --precision = f
    prints "" completions tonemap -o ""
}

check_libraries() {
    local found
    found=$(needed_by "$libdir/libcleave.so" | sed -E '/^(lib(c|m|dl|pthread)\.so|ld-)/d')
    [[ -z $found ]] || fail "libcleave.so needs $found"
    found=$(nm --dynamic --defined-only --format=just-symbols "$libdir"/libcleave*.so)
    [[ $found == *cleave_submit* ]] || fail "cleave_submit is not exported"
    ! grep -Ev '^(Java_)?cleave_' <<<"$found" || fail "those symbols are exported"
    ! grep -vxFf <(grep -o 'cleave_\w*' "$here/../../docs/reference.md") <<<"$found" |
        grep -Ev '^(Java_|cleave_(sum|min|max)_)' || fail "docs/reference.md lacks those functions"
    found=$(nm --extern-only --defined-only --format=just-symbols "$libdir"/libcleave*.a)
    ! grep -Ev '^(cleave_|clv_|$)' <<<"$found" || fail "those symbols could clash with an app's"
}

# portable.h is for kernel sources, and collections are for C alone.
check_headers() {
    local header flags=(-fsyntax-only -Wall -Wextra -Wpedantic -Werror "-I$prefix/include")
    for header in "$prefix"/include/cleave/*.h; do
        if [[ $header == */mpi.h ]]; then
            flags+=(-isystem "$(pkg-config --variable=includedir mpi-c)" -DOMPI_SKIP_MPICXX)
        fi
        if [[ $header != */portable.h ]]; then
            printf '#include "%s"\nextern int something;\n' "$header" >alone.c
            "$CC" -std=c11 "${flags[@]}" alone.c
            [[ $header == */collections.h || $header == */pictures.h ]] ||
                g++ -std=c++11 "${flags[@]}" -x c++ alone.c
        fi
    done
}

check_cmake_package() {
    build_project installed "-DCMAKE_PREFIX_PATH=$prefix"
    local suffix
    for suffix in "" _static; do
        check_apps installed/apps "$suffix"
        prints 5x3 "installed/apps/picture$suffix" picture.png
    done
    [[ $(needed_by installed/apps/squares) == *libcleave* ]] || fail "Cleave::runtime is not shared"
    [[ $(needed_by installed/apps/picture_static) != *libcleave* ]] || fail "a twin is not static"
}

check_network_example() {
    cmake -S "$here/../../examples/shared_kernel" -B example "-DCMAKE_PREFIX_PATH=$prefix"
    cmake --build example
    "$here/../examples/shared_kernel.sh" "$prefix/bin/cleave" "$PWD"/example/{shared_kernel,libprimes.so}
}

# A program in a folder with a space, whose header and options then change.
check_translation() {
    cp -r "$here/translated" "my app"
    cmake -S "my app" -B translated "-DCMAKE_PREFIX_PATH=$prefix" -DCLEAVE_KERNEL_BASELINE_ONLY=ON
    cmake --build translated
    prints "1500 in 1 pass" translated/total
    [[ $(cmake --build translated) == *"no work to do"* ]] || fail "it is built again for nothing"
    sed -i 's/FACTOR = 3/FACTOR = 4/' "my app/factor.h"
    cmake --build translated
    prints "2000 in 1 pass" translated/total
    cmake -B translated -DCMAKE_C_FLAGS=-DEXTRA=2 "my app"
    cmake --build translated
    prints "3000 in 1 pass" translated/total
}

# As docs/collections.md has it, and then with no tool at all.
check_translation_by_hand() {
    local cflags libs
    read -ra cflags <<<"$(pkg-config --cflags cleave-collections)"
    read -ra libs <<<"$(pkg-config --libs cleave-collections)"
    "$prefix/bin/cleavec" "$here/translated/total.c" -o out -- "${cflags[@]}"
    cmake "-DSOURCE=$PWD/out/total.cl" -DNAME=total "-DOUTPUT=$PWD/out" -DISAS=baseline \
        -DTRANSLATED=ON "-DHEADERS=$(pkg-config --variable=includedir cleave)" \
        -P "$(pkg-config --variable=generator cleave)"
    "$CC" -c -O3 -ffp-contract=off -fno-math-errno -fno-trapping-math out/total.baseline.c "${cflags[@]}"
    "$CC" -iquote "$here/translated" out/total.par.c total.baseline.o "${cflags[@]}" "${libs[@]}" -lm
    prints "1500 in 1 pass" ./a.out
    clang -std=c11 -pedantic-errors "$here/translated/total.c" "${cflags[@]}" "${libs[@]}"
    prints "1500 in 0 pass" ./a.out
    tcc "$here/translated/total.c" "${cflags[@]}" "${libs[@]}"
    prints "1500 in 0 pass" ./a.out
}

# compile APP PACKAGE [SOURCE...]
compile() {
    local flags
    read -ra flags <<<"$(pkg-config "${linkage[@]}" --cflags --libs "$2")"
    "$CC" -O2 -Igenerated -o "plain/$1" "$here/apps/$1.c" "${@:3}" "${flags[@]}"
}

# check_pkg_config [--static]
check_pkg_config() {
    local linkage=("$@")
    mkdir -p generated plain
    cmake "-DSOURCE=$here/apps/squares.cl" -DNAME=squares -DISAS=baseline \
        "-DOUTPUT=$PWD/generated" "-DHEADERS=$(pkg-config --variable=includedir cleave)" \
        -P "$(pkg-config --variable=generator cleave)"
    compile squares cleave generated/squares.baseline.c
    compile counts cleave-kernels
    compile picture cleave-image
    check_apps plain
    prints 5x3 plain/picture picture.jpg
}

cpack --config "$1/CPackConfig.cmake" -G TGZ -B first >/dev/null
prefix=$PWD/moved
mkdir "$prefix"
tar -xf first/cleave-*.tar.gz -C "$prefix" --strip-components=1
libdir=$(dirname "$(find "$prefix" -name libcleave.a)")
! grep -rIlF -e "$PWD/first" -e "${here%/tests/package}/" "$prefix" ||
    fail "those files name a folder that was theirs"

check_program "$prefix"
check_debian_package "$1"
check_manual
check_completion
check_libraries
check_headers
check_cmake_package
check_network_example
check_translation
export PKG_CONFIG_PATH=$libdir/pkgconfig
LD_LIBRARY_PATH=$libdir check_pkg_config
LD_LIBRARY_PATH=$libdir check_translation_by_hand
rm "$libdir"/libcleave*.so*
check_pkg_config --static
