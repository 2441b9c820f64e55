# Every test build compiles these, but only the fuzz preset has libFuzzer to link them with.
add_library(fuzz_stage OBJECT stage.c)
add_library(fuzz_target OBJECT mutator.c target.c)
add_executable(fuzz_corpus corpus.c)
target_link_libraries(fuzz_stage PUBLIC cleave_sim)
target_link_libraries(fuzz_target PUBLIC cleave_sim)
target_link_libraries(fuzz_corpus PRIVATE fuzz_stage)
set_target_properties(fuzz_corpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

if(CLEAVE_SANITIZE MATCHES fuzzer)
  # Tracing the rig's own branches would only slow the fuzzer and distract it.
  foreach(target cleave_sim cleave_runtime_objects fuzz_stage fuzz_target)
    target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzz_protocol)
  add_dependencies(fuzz_protocol fuzz_corpus)
  target_link_libraries(fuzz_protocol PRIVATE fuzz_stage fuzz_target)
  target_link_options(fuzz_protocol PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_protocol PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
