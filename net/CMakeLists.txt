find_package(Threads REQUIRED)
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  list(APPEND missing_packages protobuf-c-compiler)
endif()
cleave_find_module(PROTOBUF_C libprotobuf-c libprotobuf-c-dev)
cleave_find_module(ZSTD libzstd libzstd-dev)
cleave_find_module(OPENSSL openssl>=3 libssl-dev)
cleave_find_module(LIBEVENT libevent_core libevent-dev)
cleave_find_module(SQLITE sqlite3>=3.12 libsqlite3-dev)
cleave_skip_if_missing("the network library")

add_subdirectory(proto)

# Each folder of src adds its own files.
cleave_add_library(net OUTPUT cleave-net
  SOURCES src/system/keyfile.c
  USES runtime
  LINKS PkgConfig::PROTOBUF_C PkgConfig::ZSTD PkgConfig::OPENSSL PkgConfig::LIBEVENT
        PkgConfig::SQLITE Threads::Threads m)
target_link_libraries(cleave_net_objects PRIVATE cleave_net_internals)
target_sources(cleave_net PRIVATE $<TARGET_OBJECTS:cleave_wire>)
target_sources(cleave_net_static PRIVATE $<TARGET_OBJECTS:cleave_wire>)

# The private headers, for the simulator and for tests. They link Cleave::net_static.
add_library(cleave_net_internals INTERFACE)
target_include_directories(cleave_net_internals INTERFACE src include)
target_link_libraries(cleave_net_internals INTERFACE cleave_wire)

foreach(folder IN ITEMS ship protocol disk engine power link node)
  add_subdirectory(src/${folder})
endforeach()
if(NOT CLEAVE_PINNED_DEPENDENCIES)
  add_subdirectory(mpi)
endif()
add_subdirectory(sim)
