# For the project's own programs; not installed.
add_library(cleave_chart STATIC src/chart.c src/svg.c)
target_include_directories(cleave_chart PUBLIC include)
target_link_libraries(cleave_chart PUBLIC m)
cleave_strict_warnings(cleave_chart)
