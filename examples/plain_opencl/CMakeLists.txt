cmake_minimum_required(VERSION 3.22)
project(plain_opencl C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cleave REQUIRED)
endif()

add_executable(plain_opencl main.c)
target_link_libraries(plain_opencl PRIVATE Cleave::runtime)
