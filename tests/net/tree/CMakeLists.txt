cleave_add_test(net_tree
  SOURCES choosing.c frames.c grove.c joining.c losses.c merging.c relay.c sleep.c survey.c
  LINKS cleave_sim)
