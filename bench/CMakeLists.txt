if(NOT TARGET cleave)
  message(FATAL_ERROR "cleave-bench needs the cleave program, and so CLEAVE_FRONTEND")
endif()

# Unlike cleave_add_program(), this installs nothing.
function(bench_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE bench_job ${arg_LINKS})
  cleave_strict_warnings(${name})
endfunction()

bench_add_program(bench-meter SOURCES meter.c)
bench_add_program(bench-wifi SOURCES net/gauge.c net/shaper.c net/wifi.c LINKS Threads::Threads)

bench_add_program(cleave-bench
  SOURCES
    driver/chart.c
    driver/machine.c
    driver/main.c
    driver/options.c
    driver/pace.c
    driver/race.c
    driver/score.c
    driver/text.c
    driver/turn.c
    net/cluster.c
    rows/camera.c
    rows/chain.c
    rows/coexec.c
    rows/durable.c
    rows/frontend.c
    rows/java.c
    rows/life.c
    rows/mandelbrot.c
    rows/net.c
    rows/net_scale.c
    rows/recruit.c
    rows/parallelme.c
    rows/plan.c
    rows/primes.c
    rows/store.c
    rows/suites.c
    rows/tasks.c
    rows/tonemap.c
    rows/tonemap_file.c
  LINKS bench_common Cleave::net_static Threads::Threads)
target_compile_options(cleave-bench PRIVATE -ffp-contract=off) # for the references
target_compile_definitions(cleave-bench PRIVATE
  COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}"
  PACED_LIBRARY="$<TARGET_FILE:bench_paced>")
add_dependencies(cleave-bench cleave cleave-sim camera bench-meter bench-rig bench-wifi bench_paced)

if(TARGET cleave_jar)
  set(calls ${CMAKE_CURRENT_BINARY_DIR}/calls.jar)
  cleave_add_jar(bench_java ${calls}
    SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/java/Calls.java JARS cleave_jar)
  add_dependencies(cleave-bench bench_java cleave_jni filters)
  set(java ${Java_JAVA_EXECUTABLE})
  set(classes ${calls}:$<TARGET_PROPERTY:cleave_jar,JAR_FILE>)
  set(filters $<TARGET_FILE:filters>)
endif()
set_property(SOURCE rows/java.c PROPERTY COMPILE_DEFINITIONS
  JAVA_PROGRAM="${java}" JAVA_CLASSES="${classes}"
  JAVA_LIBRARIES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" FILTERS_LIBRARY="${filters}")

if(TARGET cleavec)
  bench_add_program(bench-frontend
    SOURCES rows/frontend_jobs.c rows/ours.c ../examples/reinhard/reinhard.c
    LINKS Cleave::collections_static)
  target_include_directories(bench-frontend PRIVATE ../examples)
  cleave_translate(bench-frontend SOURCES rows/frontend_jobs.c ../examples/reinhard/reinhard.c)
  add_dependencies(cleave-bench bench-frontend)
endif()

add_subdirectory(peers)
