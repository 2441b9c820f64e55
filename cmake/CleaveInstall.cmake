# What `cmake --install` lays down. No installed file names the prefix, so the tree can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
set(CLEAVE_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/Cleave)

write_basic_package_version_file(CleaveConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/CleaveConfig.cmake ${PROJECT_BINARY_DIR}/CleaveConfigVersion.cmake
              cmake/CleaveKernels.cmake cmake/CleaveGenerate.cmake cmake/CleaveTranslate.cmake
        DESTINATION ${CLEAVE_PACKAGE_DIR})
install(EXPORT CleaveLibraries NAMESPACE Cleave:: DESTINATION ${CLEAVE_PACKAGE_DIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libcleave-dev)
install(FILES LICENSE README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/cleave COMPONENT program)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/cleave COMPONENT program)

# The libraries as plain linker flags. The package then has nothing to find, and only those who
# link a static library need what it depends on.
function(cleave_linker_flags result)
  set(flags "")
  foreach(library IN LISTS ARGN)
    if(library MATCHES "^PkgConfig::" AND CLEAVE_PINNED_DEPENDENCIES)
      get_target_property(archives ${library} INTERFACE_LINK_LIBRARIES)
      list(APPEND flags ${archives})
    elseif(library MATCHES "^PkgConfig::(.+)$")
      list(APPEND flags ${${CMAKE_MATCH_1}_LDFLAGS})
    elseif(library STREQUAL "Threads::Threads")
      list(APPEND flags -pthread)
    elseif(library MATCHES "^[A-Za-z0-9_]+$" AND NOT TARGET ${library})
      list(APPEND flags -l${library})
    else()
      message(FATAL_ERROR "${library} is neither a PkgConfig:: target nor a library's plain name")
    endif()
  endforeach()
  set(${result} ${flags} PARENT_SCOPE)
endfunction()

function(cleave_install_pkg_config name uses flags)
  get_target_property(output cleave_${name} OUTPUT_NAME)
  set(requires "")
  foreach(used IN LISTS uses)
    get_target_property(required cleave_${used} OUTPUT_NAME)
    string(APPEND requires " ${required}")
  endforeach()
  list(JOIN flags " " private_flags)
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cleave.pc.in ${output}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${output}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# For cleave_add_library, whose arguments these are.
function(cleave_install_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  cleave_linker_flags(flags ${arg_LINKS})
  target_link_libraries(cleave_${name}_static INTERFACE "$<INSTALL_INTERFACE:${flags}>")
  install(TARGETS cleave_${name} cleave_${name}_static EXPORT CleaveLibraries
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY include/ TYPE INCLUDE)
  cleave_install_pkg_config(${name} "${arg_USES}" "${flags}")
endfunction()
