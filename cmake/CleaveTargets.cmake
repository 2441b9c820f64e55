# How the project's own libraries and programs are compiled.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra $<$<BOOL:${CLEAVE_WERROR}>:-Werror>)
if(CLEAVE_SANITIZE)
  add_compile_options(-fsanitize=${CLEAVE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLEAVE_SANITIZE})
endif()
if(ANDROID)
  add_link_options(LINKER:-z,max-page-size=16384) # Android 15 may have pages of 16 KB
endif()

function(cleave_strict_warnings target)
  target_compile_options(${target} PRIVATE
    -Wpedantic -Wconversion -Wshadow -Wvla -Wundef -Wformat=2 -Wcast-qual -Wwrite-strings
    -Wstrict-prototypes -Wmissing-prototypes)
endfunction()

# cleave_add_library(<name> OUTPUT <file name> SOURCES ... [USES <name>...] [LINKS <library>...])
#
# Compiles the sources once, as cleave_<name>_objects, for both Cleave::<name> (shared) and
# Cleave::<name>_static. USES names other Cleave libraries. Public headers are in ./include.
function(cleave_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" OUTPUT "SOURCES;USES;LINKS")
  set(objects cleave_${name}_objects)
  add_library(${objects} OBJECT ${arg_SOURCES})
  set_target_properties(${objects} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${objects} PRIVATE include)
  target_compile_options(${objects} PRIVATE -fno-semantic-interposition)
  list(TRANSFORM arg_USES PREPEND Cleave:: OUTPUT_VARIABLE uses_SHARED)
  list(TRANSFORM uses_SHARED APPEND _static OUTPUT_VARIABLE uses_STATIC)
  target_link_libraries(${objects} PRIVATE ${uses_STATIC} ${arg_LINKS})
  cleave_strict_warnings(${objects})

  set(name_SHARED ${name})
  set(name_STATIC ${name}_static)
  foreach(type SHARED STATIC)
    set(target cleave_${name_${type}})
    add_library(${target} ${type} $<TARGET_OBJECTS:${objects}>)
    add_library(Cleave::${name_${type}} ALIAS ${target})
    set_target_properties(${target} PROPERTIES
      OUTPUT_NAME ${arg_OUTPUT} EXPORT_NAME ${name_${type}} VERSION ${PROJECT_VERSION}
      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH "$ORIGIN")
    target_include_directories(${target} PUBLIC
      $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
    target_compile_features(${target} PUBLIC c_std_11)
    target_link_libraries(${target} PUBLIC ${uses_${type}}
                                    PRIVATE "$<BUILD_INTERFACE:${arg_LINKS}>")
  endforeach()

  if(CLEAVE_INSTALL)
    cleave_install_library(${name} USES ${arg_USES} LINKS ${arg_LINKS})
  endif()
endfunction()

# cleave_add_program(<name> [COMPONENT <of the installation>] SOURCES ... LINKS <library>...)
#
# Programs link Cleave's static libraries, so they start quickly and run from any folder.
function(cleave_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" COMPONENT "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
  cleave_strict_warnings(${name})
  if(CLEAVE_INSTALL)
    if(arg_COMPONENT)
      set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${arg_COMPONENT})
    endif()
    install(TARGETS ${name})
  endif()
endfunction()
