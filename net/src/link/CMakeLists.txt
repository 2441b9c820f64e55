target_sources(cleave_net_objects PRIVATE
  address.c cipher.c dial.c discovery.c interfaces.c listener.c lookup.c peers.c seeker.c stream.c
  tls.c)
