# The pinned sources, and how each becomes a static library for the current toolchain. Sources are
# fetched while configuring, and built along with Cleave into pinned/ of its build folder.

if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW) # unpacked files get the current time
endif()
include(${CMAKE_CURRENT_LIST_DIR}/CleavePinnedBuild.cmake)

function(cleave_pin_OPENCL)
  cleave_fetch(opencl OpenCL-Headers-2024.10.24.tar.gz
    https://github.com/KhronosGroup/OpenCL-Headers/archive/refs/tags/v2024.10.24.tar.gz
    159f2a550592bae49859fee83d372acd152328fdf95c0dcd8b9409f8fad5db93)
  set(CLEAVE_OPENCL_HEADERS ${source} PARENT_SCOPE)
endfunction()

# OpenSSL's android-* targets are its Linux ones, with a search of their own for the NDK's compiler.
# Here they are told which one CMake uses.
function(cleave_pin_OPENSSL)
  cleave_fetch(openssl openssl-3.5.10.tar.gz
    https://github.com/openssl/openssl/releases/download/openssl-3.5.10/openssl-3.5.10.tar.gz
    809c73022dfbda5dc7c6c6908cb838d59cbbace61c02f4e6b5cbf0b3c456ca03)
  math(EXPR bits "8 * ${CMAKE_SIZEOF_VOID_P}")
  set(target linux-generic${bits})
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|x86_64)$" AND bits EQUAL 64)
    set(target linux-${CMAKE_SYSTEM_PROCESSOR})
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^arm")
    set(target linux-armv4)
  endif()
  set(unwanted
    apps docs tests shared module dso legacy autoload-config atexit async ui-console
    quic dtls http comp cmp cms ct ocsp ts srtp dh dsa ec2m ml-dsa ml-kem slh-dsa sm2 sm3 sm4
    argon2 aria bf blake2 camellia cast des idea md4 rc2 rc4 rmd160 scrypt seed whirlpool)
  list(TRANSFORM unwanted PREPEND no-)
  find_package(Perl REQUIRED)
  cleave_make_commands()
  cleave_build(OPENSSL ${source} "ssl;crypto"
    CONFIGURE_COMMAND ${PERL_EXECUTABLE} ${source}/Configure ${target} ${unwanted}
                      --prefix=${CLEAVE_PINNED_PREFIX} --libdir=lib ${tools} CFLAGS=-O2
    BUILD_COMMAND ${make} build_libs
    INSTALL_COMMAND ${make} install_dev)
endfunction()

function(cleave_pin_LIBEVENT)
  cleave_fetch(libevent libevent-2.1.13-stable.tar.gz
    https://github.com/libevent/libevent/releases/download/release-2.1.13-stable/libevent-2.1.13-stable.tar.gz
    f7e9383b8c0baa81b687e5b5eecc01beefaf1b19b64151d95ed61647fe7a315c)
  set(unwanted OPENSSL THREAD_SUPPORT DEBUG_MODE BENCHMARK TESTS REGRESS SAMPLES)
  list(TRANSFORM unwanted REPLACE .+ -DEVENT__DISABLE_\\0=ON)
  cleave_build(LIBEVENT ${source} "event_extra;event_core"
    CMAKE_ARGS -DEVENT__LIBRARY_TYPE=STATIC ${unwanted})
endfunction()

function(cleave_pin_LIBEVENT_EXTRA)
  add_library(PkgConfig::LIBEVENT_EXTRA ALIAS PkgConfig::LIBEVENT)
endfunction()

# Its own build wants the C++ protobuf for the target, and the runtime is one file. The headers that
# protoc-c generates refuse to compile against a runtime that does not suit them.
function(cleave_pin_PROTOBUF_C)
  cleave_fetch(protobuf_c protobuf-c-1.5.1.tar.gz
    https://github.com/protobuf-c/protobuf-c/releases/download/v1.5.1/protobuf-c-1.5.1.tar.gz
    20d1dc257da96f8ddff8be4dd9779215bbd0a6069ed53bbe9de38fa7629be06b)
  cleave_build(PROTOBUF_C ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/protobuf-c protobuf-c
    CMAKE_ARGS -DSOURCE=${source})
endfunction()

# Its CMake build wants a C++ compiler.
function(cleave_pin_ZSTD)
  cleave_fetch(zstd zstd-1.5.7.tar.gz
    https://github.com/facebook/zstd/releases/download/v1.5.7/zstd-1.5.7.tar.gz
    eb33e51f49a15e023950cd7825ca74a4a2b43db8354825ac24fc1b7ee09e6fa3)
  cleave_make_commands()
  list(APPEND make -C ${source}/lib ${tools} BUILD_DIR=<BINARY_DIR> PREFIX=${CLEAVE_PINNED_PREFIX}
                   ZSTD_LIB_DICTBUILDER=0 ZSTD_LEGACY_SUPPORT=0)
  cleave_build(ZSTD ${source} zstd
    CONFIGURE_COMMAND ${CMAKE_COMMAND} -E true
    BUILD_COMMAND ${make} libzstd.a
    INSTALL_COMMAND ${make} install-static install-includes)
endfunction()

function(cleave_pin_SQLITE)
  cleave_fetch(sqlite sqlite-autoconf-3500400.tar.gz
    https://www.sqlite.org/2025/sqlite-autoconf-3500400.tar.gz
    a3db587a1b92ee5ddac2f66b3edb41b26f9c867275782d46c3a088977d6a5b18)
  cleave_build(SQLITE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/sqlite sqlite3
    CMAKE_ARGS -DSOURCE=${source})
endfunction()

function(cleave_pin_JANSSON)
  cleave_fetch(jansson jansson-2.14.tar.gz
    https://github.com/akheron/jansson/archive/refs/tags/v2.14.tar.gz
    c739578bf6b764aa0752db9a2fdadcfe921c78f1228c7ec0bb47fa804c55d17b)
  cleave_build(JANSSON ${source} jansson
    CMAKE_ARGS -DJANSSON_BUILD_DOCS=OFF -DJANSSON_EXAMPLES=OFF -DJANSSON_WITHOUT_TESTS=ON)
endfunction()

function(cleave_pin_TURBOJPEG)
  cleave_fetch(turbojpeg libjpeg-turbo-2.1.5.tar.gz
    https://github.com/libjpeg-turbo/libjpeg-turbo/archive/refs/tags/2.1.5.tar.gz
    254f3642b04e309fee775123133c6464181addc150499561020312ec61c1bf7c)
  cleave_build(TURBOJPEG ${source} turbojpeg CMAKE_ARGS -DENABLE_SHARED=OFF
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target turbojpeg-static
    INSTALL_COMMAND ${CMAKE_COMMAND} -E copy libturbojpeg.a ${CLEAVE_PINNED_PREFIX}/lib
            COMMAND ${CMAKE_COMMAND} -E copy ${source}/turbojpeg.h ${CLEAVE_PINNED_PREFIX}/include)
endfunction()

# Only ISA-L's portable C. Its x86 code needs nasm, and its arm64 Adler-32 goes wrong under lld,
# which splits a table that is marked as mergeable.
function(cleave_pin_DEFLATE)
  cleave_fetch(isal isa-l-2.31.1.tar.gz
    https://github.com/intel/isa-l/archive/refs/tags/v2.31.1.tar.gz
    e1d5573a4019738243b568ab1e1422e6ab7557c5cae33cc8686944d327ad6bb4)
  cleave_make_commands()
  cleave_build(DEFLATE ${source} isal
    CONFIGURE_COMMAND ${CMAKE_COMMAND} -E copy_directory ${source}/include
                      ${CLEAVE_PINNED_PREFIX}/include/isa-l
    BUILD_COMMAND ${make} -C ${source} -f Makefile.unx lib "units=igzip crc" arch=noarch
                  host_cpu=base_aliases ${tools} DEBUG= O=<BINARY_DIR>
                  lib_name=<BINARY_DIR>/libisal.a
    INSTALL_COMMAND ${CMAKE_COMMAND} -E copy libisal.a ${CLEAVE_PINNED_PREFIX}/lib)
endfunction()

function(cleave_pin_STB)
  cleave_fetch(stb stb_image.h
    https://raw.githubusercontent.com/nothings/stb/5c205738c191bcb0abc65c4febfa9bd25ff35234/stb_image.h
    594c2fe35d49488b4382dbfaec8f98366defca819d916ac95becf3e75f4200b3
    DOWNLOAD_NO_EXTRACT ON)
  set(STB_INCLUDE_DIRS ${source} PARENT_SCOPE)
endfunction()
