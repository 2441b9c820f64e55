# What can be checked of Android without the NDK or a phone.

if(NOT CLEAVE_SANITIZE STREQUAL thread)
  cleave_add_test(android_sandbox SOURCES sandbox.c LINKS Cleave::net_static cleave_net_internals)
endif()
if(CLEAVE_SANITIZE)
  return()
endif()

# Stand-ins for drivers. The empty one has its other functions from the ICD loader.
add_library(android_pixel MODULE drivers/pixel.c)
add_library(android_incomplete MODULE drivers/no_platform.c)
add_library(android_empty MODULE drivers/no_platform.c)
target_link_libraries(android_pixel PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(android_empty PRIVATE -Wl,--no-as-needed -l:libOpenCL.so.1)
set_target_properties(android_pixel android_incomplete android_empty PROPERTIES
  C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(android_system OBJECT system.c)
target_link_libraries(android_system PUBLIC cleave_test_support Cleave::runtime_static)
target_link_options(android_system PUBLIC LINKER:--wrap=dlopen)
target_compile_definitions(android_system PUBLIC STAND_INS="${CMAKE_CURRENT_BINARY_DIR}")

# The search as Android gets it, which the linker takes in place of the archive's.
add_library(android_search OBJECT ${PROJECT_SOURCE_DIR}/runtime/src/opencl/search.c)
target_compile_definitions(android_search PRIVATE __ANDROID__)
target_include_directories(android_search PRIVATE
  $<TARGET_PROPERTY:cleave_runtime_objects,INCLUDE_DIRECTORIES>)
cleave_strict_warnings(android_search)

cleave_add_test(android_drivers SOURCES drivers.c LINKS android_search android_system)
add_dependencies(test_android_drivers android_pixel android_incomplete android_empty)
cleave_add_test(android_desktop SOURCES desktop.c LINKS android_system)

set(shipped cleave_runtime_objects android_search cleave_kernels_objects cleave_net_objects
            cleave_wire cleave_collections_objects cleave_image_objects cleave_workloads cleave_web
            cleave bench-probe)
if(TARGET cleave_jni)
  list(APPEND shipped cleave_jni)
endif()
list(TRANSFORM shipped REPLACE .+ "$<TARGET_OBJECTS:\\0>")
add_test(NAME android_symbols COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh ${shipped}
         COMMAND_EXPAND_LISTS)
add_test(NAME android_symbols_planted COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/planted.sh)
add_test(NAME android_presets COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/presets.sh
         ${CLEAVE_OPENCL_HEADERS})
set_tests_properties(android_symbols android_symbols_planted android_presets PROPERTIES
  ENVIRONMENT CC=${CMAKE_C_COMPILER})
