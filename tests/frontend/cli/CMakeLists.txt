add_library(cleave_test_program STATIC program.c files.c)
target_include_directories(cleave_test_program PUBLIC .)
target_link_libraries(cleave_test_program PUBLIC cleave_test_support PkgConfig::JANSSON util)
target_compile_definitions(cleave_test_program PUBLIC CLEAVE_PROGRAM="$<TARGET_FILE:cleave>")
add_dependencies(cleave_test_program cleave)

cleave_add_test(cli
  SOURCES usage.c devices.c mandelbrot.c tonemap.c batch.c report.c interrupt.c trace.c
          life.c orbits.c plan.c primes.c
  LINKS cleave_test_program Cleave::runtime_static)

# A sanitizer's report must abort the program, or it would pass for exit status 1.
if(CLEAVE_SANITIZE)
  target_sources(cleave PRIVATE $<TARGET_OBJECTS:cleave_test_hooks>)
endif()
