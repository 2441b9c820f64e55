cmake_minimum_required(VERSION 3.22)
project(camera C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cleave REQUIRED)
endif()

add_executable(camera main.c pipeline.c)
cleave_add_kernels(camera SOURCE camera.cl)
target_link_libraries(camera PRIVATE Cleave::runtime)
