target_sources(cleave_net_objects PRIVATE
  call.c catalog.c get.c hoard.c inventory.c orders.c put.c queries.c record.c replicas.c scrub.c
  serve.c shelf.c store.c tend.c transfer.c uploads.c)
