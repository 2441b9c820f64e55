add_custom_target(fuzzers)

# Every test build compiles a fuzzer, but only the fuzz preset has libFuzzer to link it with.
function(add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  if(CLEAVE_SANITIZE MATCHES fuzzer)
    add_executable(fuzz_${name} ${arg_SOURCES})
    target_compile_options(fuzz_${name} PRIVATE -fno-sanitize=fuzzer-no-link)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(fuzz_${name} PROPERTIES
      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  else()
    add_library(fuzz_${name} OBJECT ${arg_SOURCES})
  endif()
  target_link_libraries(fuzz_${name} PRIVATE ${arg_LINKS})
  add_dependencies(fuzzers fuzz_${name})
endfunction()

add_library(fuzz_harness OBJECT harness.c)
target_link_libraries(fuzz_harness PUBLIC Cleave::runtime_static)

add_fuzzer(picture SOURCES picture.c LINKS fuzz_harness Cleave::image_static)
add_fuzzer(pattern SOURCES pattern.c LINKS fuzz_harness Cleave::kernels_static)
add_fuzzer(key SOURCES key.c LINKS fuzz_harness Cleave::net_static)
if(TARGET cleave_topology_parts)
  add_fuzzer(edges SOURCES edges.c LINKS fuzz_harness cleave_topology_parts)
endif()

add_library(fuzz_stage OBJECT protocol/stage.c)
target_link_libraries(fuzz_stage PUBLIC cleave_sim)
add_fuzzer(protocol SOURCES protocol/mutator.c protocol/target.c LINKS fuzz_stage)
add_executable(fuzz_corpus protocol/corpus.c)
target_link_libraries(fuzz_corpus PRIVATE fuzz_stage)
set_target_properties(fuzz_corpus PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(fuzzers fuzz_corpus)

if(CLEAVE_SANITIZE MATCHES fuzzer)
  # Tracing these would only slow a fuzzer and distract it.
  foreach(target cleave_sim cleave_runtime_objects fuzz_stage fuzz_harness)
    target_compile_options(${target} PRIVATE -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()
