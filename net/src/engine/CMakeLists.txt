target_sources(cleave_net_objects PRIVATE adapter.c errands.c kernels.c tasks.c)
