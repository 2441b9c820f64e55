cmake_minimum_required(VERSION 3.22)
project(installed C)

find_package(Cleave 0.1 REQUIRED COMPONENTS runtime kernels image)

set(twins _static)
add_subdirectory(../apps apps)
