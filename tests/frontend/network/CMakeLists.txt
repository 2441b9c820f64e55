cleave_add_test(network
  SOURCES nodes.c results.c joining.c sharing.c losses.c life.c kernels.c power.c hosts.c namespaces.c
          durable.c recruiting.c shipping.c store.c
  LINKS cleave_test_program Cleave::net_static)
target_compile_definitions(test_network PRIVATE
  STATE_FIXTURE="${CMAKE_CURRENT_SOURCE_DIR}/state-1" EXAMPLES="${PROJECT_SOURCE_DIR}/examples/"
  EXAMPLE_PROGRAM="$<TARGET_FILE:shared_kernel>" LIBRARIES="${CMAKE_CURRENT_BINARY_DIR}/")
add_dependencies(test_network shared_kernel)
# These tests mostly sleep, so they start first, beside suites that keep the cores busy.
set_property(TEST network PROPERTY COST 1000)
set_property(TEST network APPEND PROPERTY ENVIRONMENT CRITERION_JOBS=6)

# What `cleave node --kernels` is given: three mistakes, and another version of the example's.
set(example ${PROJECT_SOURCE_DIR}/examples/shared_kernel)
add_library(unlisted MODULE library.c)
add_library(empty MODULE library.c)
add_library(unversioned MODULE library.c)
add_library(revised MODULE ${example}/kernels.c)
target_compile_definitions(unlisted PRIVATE cleave_kernels=other_kernels)
target_compile_definitions(empty PRIVATE EMPTY)
cleave_add_kernels(revised SOURCE ${example}/primes.cl DEFINES REVISION=2)
foreach(library unlisted empty unversioned revised)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${library} PRIVATE Cleave::runtime)
  add_dependencies(test_network ${library})
endforeach()

add_library(failing_disk MODULE failing_disk.c)
set_target_properties(failing_disk PROPERTIES
  C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(test_network failing_disk)

# Open MPI is built without TSan, which then cannot follow its locks.
find_program(MPIRUN mpirun.openmpi)
if(TARGET cleave-mpi AND MPIRUN AND NOT CLEAVE_SANITIZE STREQUAL thread)
  target_sources(test_network PRIVATE mpi.c)
  target_compile_definitions(test_network PRIVATE
    MPIRUN="${MPIRUN}" MPI_PROGRAM="$<TARGET_FILE:cleave-mpi>")
  add_dependencies(test_network cleave-mpi)
endif()
