cleave_add_test(work SOURCES life.c mishaps.c nodes.c resident.c shipping.c
  LINKS runtime_fixtures cleave_net_internals Cleave::kernels_static)
if(with_serial_suites)
  cleave_add_test(work_simulated SOURCES absence.c guards.c recruiting.c sharing.c LINKS cleave_sim)
  target_link_options(test_work_simulated PRIVATE LINKER:--wrap=clv_call_start)
endif()
