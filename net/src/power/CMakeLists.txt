target_sources(cleave_net_objects PRIVATE sysfs.c watch.c)
