# As archives, these two have their allocations refused too.
find_library(TEST_LIBEVENT libevent_core.a REQUIRED)
find_library(TEST_PROTOBUF_C libprotobuf-c.a REQUIRED)

cleave_add_test(allocation SOURCES nodes.c runtime.c turns.c workloads.c
  LINKS runtime_fixtures scarcity Cleave::image_static Cleave::kernels_static Cleave::net_static
        ${TEST_LIBEVENT} ${TEST_PROTOBUF_C})
target_compile_definitions(test_allocation PRIVATE TEST_SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds")
