cleave_add_test(kernels SOURCES life.c mandelbrot.c orbits.c primes.c tonemap.c
  LINKS Cleave::kernels_static m)
target_compile_options(test_kernels PRIVATE -ffp-contract=off)
target_include_directories(test_kernels PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
if(CLEAVE_EMULATED_TESTS)
  target_compile_definitions(test_kernels PRIVATE TEST_WITHOUT_GMP)
  return() # the rest is for OpenCL
endif()
target_compile_options(test_kernels PRIVATE -frounding-math)

# It only compiles, so a sanitizer would see nothing new.
if(NOT CLEAVE_SANITIZE)
  find_program(CLEAVE_CLANG clang)
  if(NOT CLEAVE_CLANG)
    message(FATAL_ERROR "The tests need Clang, as an OpenCL C compiler (Debian: clang)")
  endif()
  cleave_add_test(kernels_embedded SOURCES embedded.c LINKS runtime_fixtures Cleave::kernels_static)
  target_compile_definitions(test_kernels_embedded PRIVATE TEST_CLANG="${CLEAVE_CLANG}")
endif()
