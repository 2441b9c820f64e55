cleave_add_test(examples SOURCES examples.c LINKS Cleave::runtime_static)
target_compile_definitions(test_examples PRIVATE
  PROGRAMS="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/" SOURCE_TREE="${PROJECT_SOURCE_DIR}/")
foreach(example first_kernel plain_opencl scheduler camera)
  add_dependencies(test_examples ${example})
  if(CLEAVE_SANITIZE)
    target_sources(${example} PRIVATE $<TARGET_OBJECTS:cleave_test_hooks>)
  endif()
endforeach()
