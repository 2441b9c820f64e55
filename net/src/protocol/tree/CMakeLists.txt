target_sources(cleave_net_objects PRIVATE
  above.c admit.c follow.c hail.c handover.c join.c lead.c office.c room.c roster.c sound.c
  survey.c tree.c)
