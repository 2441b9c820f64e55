target_sources(cleave_net_objects PRIVATE efficiency.c enquiry.c offers.c profiles.c recruit.c team.c)
