cmake_minimum_required(VERSION 3.22)
project(scheduler C)
if(PROJECT_IS_TOP_LEVEL)
  find_package(Cleave REQUIRED)
endif()

add_executable(scheduler main.c)
target_link_libraries(scheduler PRIVATE Cleave::runtime)
