target_sources(cleave_net_objects PRIVATE
  desk.c durable.c group.c loop.c muster.c node.c ratings.c store.c)
