# Each example is also a project of its own, for an installed Cleave.
function(cleave_add_example name output)
  add_subdirectory(${name})
  cleave_strict_warnings(${name})
  add_test(NAME example_${name} COMMAND ${name})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "^${output}\n$")
endfunction()

cleave_add_example(first_kernel "999999 became 2999997")
if(NOT CLEAVE_SANITIZE) # drivers keep memory until exit, which the suites in tests/ allow for
  cleave_add_example(plain_opencl "opencl[0-9]+ takes rows 0 to 300\nlargest step between neighbours: 2")
endif()
