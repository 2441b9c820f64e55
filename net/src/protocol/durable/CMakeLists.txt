target_sources(cleave_net_objects PRIVATE durable.c files.c journal.c ledger.c paper.c watch.c)
