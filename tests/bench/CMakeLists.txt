if(with_serial_suites)
  cleave_add_test(energy
    SOURCES energy.c monitor.c ${PROJECT_SOURCE_DIR}/bench/rig/probe/gauge.c
    LINKS bench_energy cleave_test_program)
endif()

if(with_serial_suites AND TARGET cleave-sim-topology)
  cleave_add_test(topology
    SOURCES topology.c LINKS cleave_topology_parts cleave_sim cleave_test_program)
  target_compile_definitions(test_topology PRIVATE SIMULATOR="$<TARGET_FILE:cleave-sim>")
  add_dependencies(test_topology cleave-sim)
endif()

if(NOT CLEAVE_SANITIZE)
  cleave_add_test(paced SOURCES paced.c LINKS bench_job Cleave::runtime_static)
  target_compile_definitions(test_paced PRIVATE PACED_LIBRARY="$<TARGET_FILE:bench_paced>")
  add_dependencies(test_paced bench_paced)
endif()

# This one needs the ARM builds, so scripts/test runs it in the stage arm, with `ctest -C arm`.
if(NOT CLEAVE_SANITIZE)
  add_executable(stand-in-adb adb.c)
  set_target_properties(stand-in-adb PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(stand-in-adb PRIVATE bench_job util)

  cleave_add_test(rig SOURCES phones.c rig.c LINKS bench_job cleave_test_program CONFIGURATIONS arm)
  target_compile_definitions(test_rig PRIVATE
    RIG="$<TARGET_FILE:bench-rig>" ADB="$<TARGET_FILE:stand-in-adb>"
    TOOLBOX="${CMAKE_CURRENT_SOURCE_DIR}/toolbox.sh" BUILDS="${PROJECT_SOURCE_DIR}/build")
  add_dependencies(test_rig bench-rig stand-in-adb)
  # These tests mostly sleep.
  set_property(TEST rig APPEND PROPERTY ENVIRONMENT CRITERION_JOBS=6)
endif()
