set(seeds 100) # for each of four tests
if(CLEAVE_SANITIZE STREQUAL thread) # of which there is only one
  set(seeds 3)
elseif(CLEAVE_SANITIZE)
  set(seeds 15)
endif()
cleave_add_test(sim SOURCES commands.c store.c world.c LINKS cleave_sim PkgConfig::JANSSON)
target_compile_definitions(test_sim PRIVATE
  SIMULATOR="$<TARGET_FILE:cleave-sim>" PLANTED="${PROJECT_BINARY_DIR}/tests/planted_"
  SEEDS=${seeds})
add_dependencies(test_sim cleave-sim)

# Builds planted_<name>: cleave-sim with a faulty copy of one source, which the linker then does
# not take from the library.
function(plant name source sound faulty)
  set(source ${PROJECT_SOURCE_DIR}/net/src/protocol/${source})
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/planted_${name}.c)
  add_custom_command(
    OUTPUT ${copy}
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${source} -DCOPY=${copy} -DSOUND=${sound} -DFAULTY=${faulty}
            -P ${CMAKE_CURRENT_SOURCE_DIR}/plant.cmake
    DEPENDS ${source} plant.cmake
    VERBATIM)
  add_executable(planted_${name} ${copy})
  set_target_properties(planted_${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(planted_${name} PRIVATE cleave_sim_program)
  add_dependencies(test_sim planted_${name})
endfunction()

plant(seats tree/room.c "protocol->node.cell_size - members" "protocol->node.cell_size + 1 - members")
plant(stale work/mirrors.c "mirror->version == wanted->version" "true")
plant(gaps work/origin.c "clv_own_take_back_all(protocol, own, &own->doubtful)" "(void)0")
plant(hasty store/tend.c "has_its_copies(version, true)" "has_its_copies(version, false)")
plant(again durable/ledger.c "clv_set_subtract(&paper->open, &awaited)" "(void)0")
plant(clocks store/put.c "self->counter + 1" "0")
