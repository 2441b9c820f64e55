find_package(Threads REQUIRED)

add_library(cleave_test_hooks OBJECT sanitizers.c watchdog.c)

add_library(cleave_test_support INTERFACE)
target_include_directories(cleave_test_support INTERFACE ..)
target_link_libraries(cleave_test_support INTERFACE PkgConfig::CRITERION Threads::Threads m)
