find_package(PkgConfig REQUIRED)
pkg_check_modules(JANSSON REQUIRED QUIET IMPORTED_TARGET GLOBAL jansson)

# The tests also link these with a faulty protocol.
add_library(cleave_sim_program OBJECT
  coordinators.c durable.c faults.c main.c policies.c scale.c scenario.c search.c stage.c store.c
  takeover.c)
target_link_libraries(cleave_sim_program PUBLIC cleave_sim PkgConfig::JANSSON)
cleave_strict_warnings(cleave_sim_program)

add_executable(cleave-sim)
target_link_libraries(cleave-sim PRIVATE cleave_sim_program)

add_subdirectory(topology)
