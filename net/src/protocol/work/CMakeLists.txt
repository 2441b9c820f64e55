target_sources(cleave_net_objects PRIVATE
  affinity.c balance.c bites.c borrower.c broker.c channel.c digests.c fetch.c forecast.c hunger.c
  intake.c job.c keeper.c mirrors.c origin.c pace.c payload.c recall.c report.c resident.c
  restraint.c route.c sets.c share.c stash.c stragglers.c supply.c work.c)
