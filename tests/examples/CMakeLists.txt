cleave_add_test(examples SOURCES examples.c LINKS Cleave::runtime_static)
target_compile_definitions(test_examples PRIVATE
  PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/" SOURCE_TREE="${PROJECT_SOURCE_DIR}/")
foreach(example first_kernel plain_opencl scheduler camera shared_kernel)
  add_dependencies(test_examples ${example})
  if(CLEAVE_SANITIZE)
    target_sources(${example} PRIVATE $<TARGET_OBJECTS:cleave_test_hooks>)
  endif()
endforeach()

add_test(NAME example_shared_kernel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/shared_kernel.sh
         $<TARGET_FILE:cleave> $<TARGET_FILE:shared_kernel> $<TARGET_FILE:primes>)
