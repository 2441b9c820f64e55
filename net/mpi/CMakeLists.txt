pkg_search_module(MPI QUIET IMPORTED_TARGET GLOBAL mpi-c ompi-c mpich)
if(NOT MPI_FOUND)
  message(STATUS "Skipping the MPI link: install the Debian packages libopenmpi-dev, openmpi-bin")
  return()
endif()

cleave_add_library(mpi OUTPUT cleave-mpi SOURCES src/create.c src/link.c USES net
                   LINKS PkgConfig::MPI)
target_link_libraries(cleave_mpi_objects PRIVATE cleave_net_internals)

# An app that uses the installed library calls MPI itself, and so has found it already.
target_link_libraries(cleave_mpi INTERFACE $<BUILD_INTERFACE:PkgConfig::MPI>)
target_link_libraries(cleave_mpi_static INTERFACE $<BUILD_INTERFACE:PkgConfig::MPI>)
