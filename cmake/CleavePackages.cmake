# What `cpack` makes: a tarball of everything, and Debian packages of the two components.

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME cleave)
set(CPACK_PACKAGE_CONTACT "The Cleave authors")
set(CPACK_PACKAGE_VENDOR "The Cleave authors")
set(CPACK_PACKAGE_FILE_NAME cleave-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libgmp10, libopenexr-3-1-30") # these are opened at run time
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1, opencl-icd")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME cleave)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PROGRAM_DESCRIPTION "The cleave command: workloads, nodes and the store.")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libcleave-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_DESCRIPTION "The libraries and their headers, cleavec and cleave-mpi.")
include(CPack)
