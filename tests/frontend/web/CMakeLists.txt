cleave_add_test(web SOURCES http.c site.c ../network/nodes.c ../network/hosts.c
  LINKS cleave_test_program Cleave::kernels_static)
target_include_directories(test_web PRIVATE ../network)

# The sanitizers see the server through http.c, and have nothing to say about the page.
if(NOT CLEAVE_SANITIZE)
  target_sources(test_web PRIVATE browser.c chromium.c)
endif()
