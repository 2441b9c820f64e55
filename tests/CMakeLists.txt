find_package(PkgConfig REQUIRED)
if(CLEAVE_EMULATED_TESTS)
  add_subdirectory(arm/runner)
else()
  pkg_check_modules(CRITERION IMPORTED_TARGET criterion)
  if(NOT CRITERION_FOUND)
    message(FATAL_ERROR "The tests need Criterion (Debian: libcriterion-dev)")
  endif()
endif()

set(CLEAVE_TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH
    "Where the tests keep compiled OpenCL programs")
# The tests' own code takes longer to optimise than to run. Kernels have a level of their own.
if(CLEAVE_SANITIZE)
  add_compile_options(-O0)
else()
  add_compile_options(-Og)
endif()

# What has no threads that share anything is left out under TSan.
if(NOT CLEAVE_SANITIZE STREQUAL thread)
  set(with_serial_suites ON)
endif()

add_subdirectory(support)

# cleave_add_test(<name> SOURCES ... [LINKS <library>...] [CONFIGURATIONS <name>])
#
# Builds the Criterion program test_<name> and registers it with ctest as <name>. Its sources can
# include "support/...". A test that hangs fails after two minutes. With CONFIGURATIONS it runs
# only under `ctest -C <name>`.
function(cleave_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS;CONFIGURATIONS")
  add_executable(test_${name} ${arg_SOURCES} $<TARGET_OBJECTS:cleave_test_hooks>)
  set_target_properties(test_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE cleave_test_support ${arg_LINKS})
  add_test(NAME ${name} COMMAND test_${name} CONFIGURATIONS ${arg_CONFIGURATIONS})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "XDG_CACHE_HOME=${CLEAVE_TEST_CACHE};POCL_CACHE_DIR=${CLEAVE_TEST_CACHE}/pocl")
endfunction()

add_subdirectory(runtime)
if(with_serial_suites)
  add_subdirectory(kernels)
endif()
add_subdirectory(frontend/image)
if(CLEAVE_EMULATED_TESTS)
  return()
endif()
add_subdirectory(net)
add_subdirectory(allocation)
add_subdirectory(examples)
add_subdirectory(frontend/collections)
add_subdirectory(frontend/cli)
if(with_serial_suites)
  add_subdirectory(frontend/cleavec)
  add_subdirectory(fuzz)
endif()
add_subdirectory(frontend/network)
add_subdirectory(frontend/web)
add_subdirectory(bench)
add_subdirectory(android)
if(NOT CLEAVE_SANITIZE)
  add_subdirectory(arm)
  add_subdirectory(package)
  add_subdirectory(docs)
  add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh ${PROJECT_BINARY_DIR})
endif()
if(TARGET cleave_jar)
  add_subdirectory(frontend/java)
endif()
