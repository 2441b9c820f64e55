#include "fixtures/probe.h"

#include <sys/mman.h>

static const cleave_range first_half = {0, 32}, second_half = {32, 64};

static cleave_arg half(cleave_buffer *buffer, cleave_range bytes, cleave_mode mode) {
    return cleave_sliced(buffer, mode, (cleave_slice){.offset = bytes.begin, .length = 32});
}

static unsigned char *acquire(test_rig *rig, cleave_buffer *buffer, cleave_range bytes,
                              cleave_mode mode) {
    void *data = NULL;
    assert_ok(rig, cleave_buffer_acquire(buffer, bytes, mode, &data));
    return data;
}

static void write_slowly(probe *probe, const cleave_piece *piece) {
    (void)probe;
    usleep(GRACE_SECONDS * 1e6);
    *(unsigned char *)piece->args[1] = 42;
}

Test(buffers, a_created_buffer_is_aligned_and_zero_even_in_used_memory) {
    static const size_t sizes[] = {1, 4099, 4099, 3 << 20, 3 << 20};
    test_rig *rig = rig_open("host1", NULL);
    for (const size_t *size = sizes; size < sizes + COUNT_OF(sizes); size++) {
        cleave_buffer *buffer = make_buffer(rig, *size);
        unsigned char *data = acquire(rig, buffer, CLEAVE_ALL, CLEAVE_READ_WRITE);
        cr_assert_eq(cleave_buffer_size(buffer), *size);
        cr_assert_eq((uintptr_t)data % 128, 0);
        cr_assert(data[0] == 0 && memcmp(data, data + 1, *size - 1) == 0);
        memset(data, 0xFF, *size);
        assert_ok(rig, cleave_buffer_release(buffer, CLEAVE_ALL));
        assert_ok(rig, cleave_buffer_destroy(buffer));
    }
    rig_close(rig);
}

TestOn(HOST_WORKERS, buffers, acquire_waits_for_the_writer) {
    cleave_buffer *buffer = make_buffer(rig, 64);
    probe writer = {.in_piece = write_slowly};
    probe_start(rig, &writer, 1, half(buffer, second_half, CLEAVE_WRITE));
    cr_assert_eq(*acquire(rig, buffer, second_half, CLEAVE_READ), 42);
    probe_await(rig, &writer, CLEAVE_OK);
}

TestOn(HOST_WORKERS, buffers, acquiring_to_write_waits_for_readers) {
    cleave_buffer *buffer = make_buffer(rig, 64);
    probe reader = {0};
    probe_start(rig, &reader, 1000, cleave_in(buffer));
    acquire(rig, buffer, second_half, CLEAVE_WRITE);
    cr_assert_eq(reader.indices, 1000);
    probe_await(rig, &reader, CLEAVE_OK);
}

TestOn(HOST_WORKERS, buffers, acquire_passes_tasks_that_do_not_conflict) {
    cleave_buffer *buffer = make_buffer(rig, 64);
    probe reader = {0};
    probe_occupy(rig, &reader, half(buffer, first_half, CLEAVE_READ));
    const unsigned char *first = acquire(rig, buffer, first_half, CLEAVE_READ);
    const unsigned char *second = acquire(rig, buffer, second_half, CLEAVE_WRITE);
    cr_assert_eq(second, first + 32);
    probe_await(rig, &reader, CLEAVE_OK);
}

static void *release_first_half(void *buffer) {
    return cleave_buffer_release(buffer, first_half) == CLEAVE_OK ? buffer : NULL;
}

TestOn(HOST_WORKERS, buffers, only_conflicting_tasks_wait_for_a_release_from_any_thread) {
    cleave_buffer *buffer = make_buffer(rig, 64);
    acquire(rig, buffer, first_half, CLEAVE_READ);
    probe reader = {0};
    probe neighbour = {0};
    probe writer = {0};
    probe_start(rig, &reader, 1, half(buffer, first_half, CLEAVE_READ));
    probe_start(rig, &writer, 1, half(buffer, first_half, CLEAVE_WRITE));
    probe_start(rig, &neighbour, 1, half(buffer, second_half, CLEAVE_WRITE));
    probe_await(rig, &reader, CLEAVE_OK);
    probe_await(rig, &neighbour, CLEAVE_OK);
    probe_assert_waiting(rig, &writer);

    pthread_t thread;
    void *released = NULL;
    pthread_create(&thread, NULL, release_first_half, buffer);
    pthread_join(thread, &released);
    cr_assert_not_null(released);
    probe_await(rig, &writer, CLEAVE_OK);
}

Test(buffers, tasks_wait_for_each_other_only_where_one_writes) {
    static const struct {
        cleave_mode earlier, later;
        bool same_bytes, waits;
    } pairs[] = {
        {CLEAVE_READ, CLEAVE_READ, true, false},    {CLEAVE_READ, CLEAVE_WRITE, true, true},
        {CLEAVE_WRITE, CLEAVE_READ, true, true},    {CLEAVE_WRITE, CLEAVE_WRITE, true, true},
        {CLEAVE_WRITE, CLEAVE_WRITE, false, false}, {CLEAVE_WRITE, CLEAVE_READ, false, false},
    };
    test_rig *rig = rig_open("host2", NULL);
    cleave_buffer *buffer = make_buffer(rig, 64);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        probe earlier = {0};
        probe later = {0};
        const cleave_range bytes = pairs[i].same_bytes ? first_half : second_half;
        probe_occupy(rig, &earlier, half(buffer, first_half, pairs[i].earlier));
        probe_start(rig, &later, 1, half(buffer, bytes, pairs[i].later));
        if (pairs[i].waits) {
            probe_assert_waiting(rig, &later);
        } else {
            eventually(later.indices == 1);
        }
        probe_await(rig, &earlier, CLEAVE_OK);
        probe_await(rig, &later, CLEAVE_OK);
    }
    rig_close(rig);
}

TestOn(HOST_WORKERS, buffers, a_created_buffer_outlives_its_handle_while_a_task_needs_it) {
    cleave_buffer *buffer = make_buffer(rig, 64);
    probe writer = {.in_piece = write_slowly};
    probe_occupy(rig, &writer, cleave_inout(buffer));
    assert_ok(rig, cleave_buffer_destroy(buffer));
    probe_await(rig, &writer, CLEAVE_OK);
}

TestOn(HOST_WORKERS, buffers, rebind_and_destroy_wait_for_tasks_on_wrapped_memory) {
    unsigned char frames[2] = {0};
    cleave_buffer *buffer = NULL;
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, &frames[0], 1, &buffer));
    probe writers[2] = {{.in_piece = write_slowly}, {.in_piece = write_slowly}};
    probe_start(rig, &writers[0], 1, cleave_inout(buffer));
    assert_ok(rig, cleave_buffer_rebind(buffer, &frames[1]));
    cr_assert(frames[0] == 42 && frames[1] == 0);
    probe_start(rig, &writers[1], 1, cleave_inout(buffer));
    assert_ok(rig, cleave_buffer_destroy(buffer));
    cr_assert_eq(frames[1], 42);
    assert_ok(rig, cleave_wait_all(rig->runtime));
}

static bool is_resident(unsigned char *page) {
    unsigned char state = 0;
    cr_assert_eq(mincore(page, 1, &state), 0);
    return state & 1;
}

Test(buffers, discarding_gives_back_whole_pages_and_spares_the_rest) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const cleave_range bytes = {page + 1, 4 * page - 1};
    test_rig *rig = rig_open("host1", NULL);
    cleave_buffer *buffer = make_buffer(rig, 1 << 20);
    unsigned char *data = memset(acquire(rig, buffer, CLEAVE_ALL, CLEAVE_WRITE), 7, 1 << 20);
    assert_ok(rig, cleave_buffer_release(buffer, CLEAVE_ALL));
    assert_ok(rig, cleave_buffer_discard(buffer, bytes));
    cr_assert(!is_resident(data + 2 * page));
    data = acquire(rig, buffer, CLEAVE_ALL, CLEAVE_READ);
    cr_assert(data[bytes.begin - 1] == 7 && data[bytes.end] == 7);
    assert_ok(rig, cleave_buffer_release(buffer, CLEAVE_ALL));
    assert_status(rig, cleave_buffer_discard(buffer, ((cleave_range){0, 2 << 20})),
                  CLEAVE_OUT_OF_BOUNDS);
    rig_close(rig);
}

TestOn(HOST_WORKERS, buffers, discarding_waits_for_readers_and_leaves_wrapped_memory_alone) {
    static unsigned char memory[1 << 20];
    cleave_buffer *buffer = NULL;
    memset(memory, 7, sizeof memory);
    assert_ok(rig, cleave_buffer_wrap(rig->runtime, memory, sizeof memory, &buffer));
    probe reader = {0};
    probe_start(rig, &reader, 1000, cleave_in(buffer));
    assert_ok(rig, cleave_buffer_discard(buffer, CLEAVE_ALL));
    cr_assert_eq(reader.indices, 1000);
    probe_await(rig, &reader, CLEAVE_OK);
    assert_ok(rig, cleave_buffer_destroy(buffer));
    cr_assert(memory[0] == 7 && memcmp(memory, memory + 1, sizeof memory - 1) == 0);
}

Test(buffers, an_acquired_buffer_cannot_be_destroyed) {
    test_rig *rig = rig_open("host1", NULL);
    cleave_buffer *buffer = make_buffer(rig, 64);
    acquire(rig, buffer, first_half, CLEAVE_READ);
    assert_fails(rig, cleave_buffer_destroy(buffer), CLEAVE_BUSY, "acquired");
    assert_status(rig, cleave_buffer_release(buffer, second_half), CLEAVE_INVALID);
    assert_ok(rig, cleave_buffer_release(buffer, first_half));
    assert_status(rig, cleave_buffer_release(buffer, first_half), CLEAVE_INVALID);
    assert_ok(rig, cleave_buffer_destroy(buffer));
    assert_ok(rig, cleave_buffer_destroy(NULL));
    rig_close(rig);
}
