# cleave serve. It is a part of the program, with the files of page/ built in.

foreach(name IN ITEMS index.html style.css icon.svg explorer.js picture.js tree.js)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/page/${name})
  file(READ ${source} bytes HEX)
  string(REGEX REPLACE .. "\\\\x\\0" bytes "${bytes}")
  string(APPEND files "{\"${name}\", \"${bytes}\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
endforeach()
file(CONFIGURE OUTPUT page.inc CONTENT "${files}")

add_library(cleave_web OBJECT gate.c inbox.c pictures.c serve.c server.c tree.c view.c)
target_include_directories(cleave_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cleave_web PRIVATE cleave_workloads PkgConfig::LIBEVENT_EXTRA
                                         PkgConfig::LIBEVENT PkgConfig::OPENSSL)
cleave_strict_warnings(cleave_web)
target_compile_options(cleave_web PRIVATE -Wno-overlength-strings)
target_link_libraries(cleave PRIVATE cleave_web)
