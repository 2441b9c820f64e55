# cleave plan. It is a part of the program.

add_library(cleave_plan OBJECT
  calibrate.c census.c chart.c json.c needs.c outlook.c plan.c sampler.c stencil.c
  stopwatch.c text.c traffic.c)
target_link_libraries(cleave_plan PRIVATE cleave_workloads cleave_chart)
cleave_strict_warnings(cleave_plan)
target_link_libraries(cleave PRIVATE cleave_plan)
