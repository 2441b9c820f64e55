cmake_minimum_required(VERSION 3.22)
project(first_kernel C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cleave REQUIRED)
endif()

add_executable(first_kernel main.c)
cleave_add_kernels(first_kernel SOURCE scale.cl)
target_link_libraries(first_kernel PRIVATE Cleave::runtime)
