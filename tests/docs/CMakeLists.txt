# The fenced blocks of README.md and docs/. docs/building.md says how each kind is checked.

add_executable(bench-options bench_options.c ${PROJECT_SOURCE_DIR}/bench/driver/options.c)
set_target_properties(bench-options PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(bench-options PRIVATE bench_common)

# Built here too, so that warnings and lint cover it.
add_library(docs_context OBJECT context.c)
target_link_libraries(docs_context PRIVATE
  Cleave::collections_static Cleave::image_static Cleave::kernels_static Cleave::net_static)

add_test(NAME docs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/snippets.sh ${PROJECT_BINARY_DIR})
set_tests_properties(docs PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
  "XDG_CACHE_HOME=${CLEAVE_TEST_CACHE};POCL_CACHE_DIR=${CLEAVE_TEST_CACHE}/pocl")
