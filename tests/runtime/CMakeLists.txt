add_library(runtime_fixtures STATIC
  fixtures/crew.c fixtures/errand.c fixtures/probe.c fixtures/sweep.c fixtures/twins.c
  fixtures/words.c)
cleave_add_kernels(runtime_fixtures SOURCE fixtures/twins.cl)
cleave_add_kernels(runtime_fixtures SOURCE conformance/exact.cl EXACT)
set(CLEAVE_KERNEL_BASELINE_ONLY OFF) # the sanitizers see the lanes of every instruction set here
cleave_add_kernels(runtime_fixtures SOURCE conformance/lanes.cl FP64)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/runtime_fixtures.kernels)
target_include_directories(runtime_fixtures PUBLIC . ${generated})
target_link_libraries(runtime_fixtures PUBLIC cleave_test_support Cleave::net_static)

# plain.cl, as the initialiser of a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS fixtures/plain.cl)
file(READ fixtures/plain.cl bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT ${generated}/plain.cl.inc CONTENT "${bytes}0\n")

cleave_add_test(runtime_conformance
  SOURCES conformance/graphs.c conformance/reductions.c conformance/transfers.c
  LINKS runtime_fixtures)
if(with_serial_suites) # these check the values of one task at a time
  target_sources(test_runtime_conformance PRIVATE
    conformance/access.c conformance/lanes.c conformance/plain_opencl.c conformance/random.c)
endif()

cleave_add_test(runtime_tasks
  SOURCES tasks/buffers.c tasks/bundles.c tasks/control.c tasks/deadlock.c tasks/failure.c tasks/finish.c
          tasks/graph.c tasks/guest.c tasks/ledger.c tasks/ranges.c tasks/rejections.c tasks/policies.c
          tasks/schedulers.c tasks/threads.c
  LINKS runtime_fixtures)

cleave_add_test(runtime_opencl
  SOURCES opencl/cache.c opencl/devices.c opencl/faults.c opencl/mapping.c opencl/screen.c
          opencl/sharing.c opencl/shuffle.c
  LINKS runtime_fixtures)
