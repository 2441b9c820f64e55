# igraph is under the GPL and loads some twenty other libraries, so this command is a program of its
# own, which cleave-sim starts.
if(CLEAVE_PINNED_DEPENDENCIES) # which it is not among
  return()
endif()
cleave_find_module(IGRAPH igraph libigraph-dev)
cleave_skip_if_missing("cleave-sim topology")
if(NOT TARGET Cleave::image)
  message(WARNING "Skipping cleave-sim topology: it needs the image library")
  return()
endif()

add_library(cleave_topology_parts OBJECT edges.c farm.c) # for the tests too
target_include_directories(cleave_topology_parts PUBLIC ..)
target_link_libraries(cleave_topology_parts PUBLIC PkgConfig::JANSSON m)
cleave_strict_warnings(cleave_topology_parts)

add_executable(cleave-sim-topology graph.c main.c report.c study.c)
target_link_libraries(cleave-sim-topology PRIVATE
  cleave_topology_parts cleave_chart Cleave::image_static PkgConfig::IGRAPH)
cleave_strict_warnings(cleave-sim-topology)
add_dependencies(cleave-sim cleave-sim-topology)
