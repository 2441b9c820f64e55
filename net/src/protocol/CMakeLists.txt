target_sources(cleave_net_objects PRIVATE
  check.c core.c governor.c notes.c peers.c protocol.c relay.c table.c wire.c)
foreach(part IN ITEMS tree work store recruit durable)
  add_subdirectory(${part})
endforeach()
