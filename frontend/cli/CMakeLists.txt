if(NOT TARGET Cleave::net)
  message(STATUS "Skipping the cleave program: it needs the network library (CLEAVE_NET)")
  return()
endif()
find_package(Threads REQUIRED)
cleave_find_module(JANSSON jansson libjansson-dev)
cleave_find_module(LIBEVENT_EXTRA libevent_extra libevent-dev)
cleave_skip_if_missing("the cleave program")

# What cleave and cleave-mpi share.
add_library(cleave_workloads OBJECT
  program.c help.c manual.c completion.c
  base/console.c base/files.c base/interrupt.c base/memory.c base/paths.c base/progress.c
  options/json.c options/options.c options/quantity.c options/values.c
  session/engine.c session/member.c session/new_key.c session/signing.c session/team.c
  harness/batch.c harness/docket.c harness/durable.c harness/report.c harness/summary.c
  harness/tally.c harness/timeline.c harness/workload.c
  workloads/arguments.c workloads/factor.c workloads/life.c workloads/mandelbrot.c
  workloads/mersenne.c workloads/numbers.c workloads/orbits.c workloads/run.c workloads/source.c
  workloads/tonemap.c)
target_include_directories(cleave_workloads PUBLIC .)
target_link_libraries(cleave_workloads PUBLIC
  Cleave::image_static Cleave::kernels_static Cleave::net_static PkgConfig::JANSSON
  Threads::Threads m)
target_compile_definitions(cleave_workloads PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
cleave_strict_warnings(cleave_workloads)

cleave_add_program(cleave COMPONENT program
  SOURCES main.c links/link_tls.c session/libraries.c session/tls.c
          commands/devices.c commands/group.c commands/local.c commands/node.c commands/resume.c
          commands/status.c commands/store.c
  LINKS cleave_workloads ${CMAKE_DL_LIBS})

# Loading the network's shared libraries is a third of a run on a small picture. Archives that come
# straight after Cleave::net_static leave those, which follow, unneeded. Their symbols stay
# hidden, or OpenSSL's gf_mul would replace ISA-L's.
if(CLEAVE_PREFER_ARCHIVES AND NOT CLEAVE_PINNED_DEPENDENCIES)
  target_link_options(cleave PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
  target_link_libraries(cleave PRIVATE Cleave::net_static)
  foreach(name IN ITEMS ssl crypto event_extra event_core protobuf-c zstd sqlite3)
    find_library(CLEAVE_ARCHIVE_${name} NAMES lib${name}.a ${name} REQUIRED
                 HINTS ${OPENSSL_LIBRARY_DIRS})
    target_link_libraries(cleave PRIVATE ${CLEAVE_ARCHIVE_${name}})
  endforeach()
  target_link_libraries(cleave PRIVATE ${OPENSSL_STATIC_LDFLAGS})
endif()

add_subdirectory(plan)

if(CLEAVE_STATIC)
  target_sources(cleave PRIVATE no_loader.c)
  target_link_options(cleave PRIVATE -static LINKER:--wrap=dlopen,--wrap=dlerror)
endif()

if(CLEAVE_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT cleave.1 cleave.bash
    COMMAND cleave --manual >cleave.1
    COMMAND cleave --completion >cleave.bash
    DEPENDS cleave)
  add_custom_target(cleave_manual ALL DEPENDS cleave.1 cleave.bash)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cleave.1
          DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT program)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/cleave.bash RENAME cleave
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions COMPONENT program)
endif()

if(TARGET Cleave::mpi)
  cleave_add_program(cleave-mpi
    SOURCES main_mpi.c links/link_mpi.c links/ranks.c
    LINKS cleave_workloads Cleave::mpi_static)
endif()
