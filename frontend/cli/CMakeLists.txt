find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(JANSSON QUIET IMPORTED_TARGET GLOBAL jansson)
if(NOT JANSSON_FOUND)
  message(WARNING "Skipping the cleave program: install the Debian package libjansson-dev")
  return()
endif()

cleave_add_program(cleave
  SOURCES main.c options.c values.c help.c console.c memory.c json.c paths.c
          engine.c interrupt.c progress.c tally.c report.c workload.c batch.c
          devices.c tonemap.c mandelbrot.c
  LINKS Cleave::image_static Cleave::kernels_static PkgConfig::JANSSON Threads::Threads m)
target_compile_definitions(cleave PRIVATE CLEAVE_VERSION="${PROJECT_VERSION}")
