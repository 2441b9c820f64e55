# Each example is also a project of its own, for an installed Cleave. tests/examples runs them.
foreach(example first_kernel plain_opencl scheduler camera shared_kernel)
  add_subdirectory(${example})
  cleave_strict_warnings(${example})
endforeach()
