# The parts of cleave-bench that the rig and the tests use without it.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBSTB REQUIRED QUIET IMPORTED_TARGET GLOBAL stb)

function(bench_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  list(TRANSFORM arg_SOURCES PREPEND ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/)
  add_library(${name} STATIC EXCLUDE_FROM_ALL ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  target_link_libraries(${name} PUBLIC ${arg_LINKS})
  cleave_strict_warnings(${name})
endfunction()

bench_add_library(bench_job SOURCES job/child.c job/job.c job/work.c LINKS m)
set_target_properties(bench_job PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(bench_paced MODULE EXCLUDE_FROM_ALL
  bench/paced/devices.c bench/paced/programs.c bench/paced/queues.c)
target_link_libraries(bench_paced PRIVATE bench_job Threads::Threads)
cleave_strict_warnings(bench_paced)
target_compile_options(bench_paced PRIVATE -Wno-unused-parameter)

bench_add_library(bench_common
  SOURCES driver/arguments.c driver/output.c driver/scratch.c driver/settings.c
          rows/ours.c rows/picture.c rows/scene.c
  LINKS bench_job cleave_chart Cleave::image_static Cleave::kernels_static PkgConfig::JANSSON
        PkgConfig::LIBSTB)
target_compile_options(bench_common PRIVATE -ffp-contract=off) # for the reference
