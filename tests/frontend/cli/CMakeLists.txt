cleave_add_test(cli
  SOURCES program.c files.c usage.c devices.c mandelbrot.c tonemap.c batch.c report.c interrupt.c
          trace.c
  LINKS Cleave::runtime_static PkgConfig::JANSSON util)
target_compile_definitions(test_cli PRIVATE
  CLEAVE_PROGRAM="$<TARGET_FILE:cleave>" TEST_OCLGRIND_ICD="${OCLGRIND_ICD}")
add_dependencies(test_cli cleave)

# A sanitizer's report must abort the program, or it would pass for exit status 1.
if(CLEAVE_SANITIZE)
  target_sources(cleave PRIVATE $<TARGET_OBJECTS:cleave_test_hooks>)
endif()
