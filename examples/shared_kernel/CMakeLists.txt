cmake_minimum_required(VERSION 3.22)
project(shared_kernel C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cleave REQUIRED COMPONENTS net)
endif()

add_executable(shared_kernel main.c kernels.c)
cleave_add_kernels(shared_kernel SOURCE primes.cl)
target_link_libraries(shared_kernel PRIVATE Cleave::net)

# For `cleave node --kernels libprimes.so`. Kernels need the runtime's headers and none of its code.
add_library(primes MODULE kernels.c)
cleave_add_kernels(primes SOURCE primes.cl)
target_link_libraries(primes PRIVATE Cleave::runtime)
