target_sources(cleave_net_objects PRIVATE
  admit.c follow.c hail.c join.c lead.c room.c roster.c survey.c tree.c)
