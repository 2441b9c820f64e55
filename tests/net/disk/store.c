// <cleave/store.h> on real nodes in one process, and their state folders.
#include "support/folder.h"
#include <cleave/store.h>
#include <criterion/criterion.h>
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 2 << 20, SEGMENT = 64 << 10, LONGEST = 2 * CHUNK + 1, POLL_MICROSECONDS = 10000 };
enum { A, B, C, VISITOR, NODES };

static cleave_group group = {{1}};
static cleave_runtime *runtimes[NODES];
static cleave_node *nodes[NODES];
static uint8_t noise[LONGEST];

#define MUST(node, call) cr_assert((call) == CLEAVE_OK, "%s", cleave_last_error(runtimes[node]))

static void assert_says(int node, const char *words) {
    cr_assert(strstr(cleave_last_error(runtimes[node]), words), "%s",
              cleave_last_error(runtimes[node]));
}

// Its name and its folder are "a", "b" or "c". It joins the first that is there.
static cleave_status try_to_start(int node) {
    const char name[] = {(char)('a' + node), '\0'};
    cleave_node_info contact = {0};
    for (int i = A; i < VISITOR && !contact.id; i++) {
        if (nodes[i]) {
            cleave_node_describe(nodes[i], &contact);
        }
    }
    const cleave_node_desc desc = {.group = &group,
                                   .name = name,
                                   .listen = node == VISITOR ? NULL : "127.0.0.1:0",
                                   .join = contact.id ? contact.address : NULL,
                                   .visitor = node == VISITOR,
                                   .state = node == VISITOR ? NULL : name,
                                   .loss_seconds = 1};
    return cleave_node_create(runtimes[node], &desc, &nodes[node]);
}

static void start(int holders) {
    for (int i = A; i < holders; i++) {
        MUST(i, try_to_start(i));
        MUST(i, cleave_node_wait(nodes[i], (unsigned)i, 60));
    }
    MUST(VISITOR, try_to_start(VISITOR));
}

static void stop(int node) {
    cleave_node_destroy(nodes[node]);
    nodes[node] = NULL;
}

static void stop_all(void) {
    for (int i = NODES; i-- > 0;) {
        stop(i);
    }
}

static void set_up(void) {
    enter_empty_folder();
    uint64_t state = 1;
    for (size_t at = 0; at + sizeof state <= sizeof noise; at += sizeof state) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        memcpy(noise + at, &state, sizeof state);
    }
    for (int i = 0; i < NODES; i++) {
        const cleave_runtime_desc desc = {.devices = "host", .threads = 1};
        cr_assert(cleave_runtime_create(&desc, &runtimes[i]) == CLEAVE_OK);
    }
}

static void tear_down(void) {
    stop_all();
    for (int i = 0; i < NODES; i++) {
        cleave_runtime_destroy(runtimes[i]);
    }
    remove_entered_folder();
}

TestSuite(store, .init = set_up, .fini = tear_down);

static cleave_status try_to_put(const char *name, const void *data, size_t size, unsigned copies) {
    return cleave_store_put(
        nodes[VISITOR],
        &(cleave_put_desc){.name = name, .data = data, .size = size, .copies = copies});
}

static void put(const char *name, const void *data, size_t size, unsigned copies) {
    MUST(VISITOR, try_to_put(name, data, size, copies));
}

// CLEAVE_CONFLICT if it holds anything else.
static cleave_status compare(int node, const char *name, const void *data, size_t size) {
    void *got = NULL;
    cleave_file file;
    const cleave_status status =
        cleave_store_get(nodes[node], &(cleave_get_desc){.name = name, .data = &got}, &file);
    const bool differs = !status && (file.size != size || (size && memcmp(got, data, size) != 0));
    free(got);
    return differs ? CLEAVE_CONFLICT : status;
}

static void assert_holds(const char *name, const void *data, size_t size) {
    MUST(VISITOR, compare(VISITOR, name, data, size));
}

static size_t count_listed(const char *prefix) {
    cleave_file *files = NULL;
    size_t count = 0;
    MUST(VISITOR, cleave_store_list(nodes[VISITOR], prefix, &files, &count));
    for (size_t i = 1; i < count; i++) {
        cr_assert(strcmp(files[i - 1].name, files[i].name) < 0);
    }
    free(files);
    return count;
}

static void await_chunks(const char *folder, size_t count) {
    while (count_files(folder) != count) {
        usleep(POLL_MICROSECONDS);
    }
}

Test(store, files_of_every_size_replace_each_other) {
    start(2);
    const size_t sizes[] = {0, 1, SEGMENT, SEGMENT + 1, CHUNK - 1, CHUNK, CHUNK + 1, 0};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        put("file", noise, sizes[i], 0);
        assert_holds("file", noise, sizes[i]);
    }
    await_chunks("a/chunks", 0);
    MUST(VISITOR, cleave_store_delete(nodes[VISITOR], "file", 0));
    cr_assert(compare(A, "file", NULL, 0) == CLEAVE_NOT_FOUND);
    cr_assert(cleave_store_delete(nodes[B], "file", 0) == CLEAVE_NOT_FOUND);
}

Test(store, a_chunk_is_kept_once_and_while_any_file_needs_it) {
    start(1);
    memcpy(noise + CHUNK, noise, CHUNK);
    put("twice", noise, (size_t)2 * CHUNK, 1);
    put("once", noise, CHUNK, 1);
    put("other", "x", 1, 1);
    cr_assert(count_files("a/chunks") == 2);
    MUST(A, cleave_store_delete(nodes[A], "once", 0));
    MUST(A, cleave_store_delete(nodes[A], "other", 0));
    await_chunks("a/chunks", 1);
    assert_holds("twice", noise, (size_t)2 * CHUNK);
}

Test(store, a_name_is_data) {
    start(1);
    char longest[CLEAVE_MAX_FILE_NAME + 2] = "";
    memset(longest, 'n', CLEAVE_MAX_FILE_NAME);
    const char *const good[] = {"../../key", "/",      ".",    "a//b/",    "a/b",       " a ",
                                "%s%n",      "';--\"", "写真", "\xC3\xA9", "e\xCC\x81", longest};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        put(good[i], good[i], strlen(good[i]), 1);
    }
    stop_all();
    start(1);
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        assert_holds(good[i], good[i], strlen(good[i]));
    }
    cr_assert(count_listed(NULL) == sizeof good / sizeof *good && count_listed("a/") == 2);
    cr_assert(count_files(".") == 1);

    longest[CLEAVE_MAX_FILE_NAME] = 'n';
    const char *const bad[] = {NULL, "", "a\tb", "a\n", "\1a", "\xFF", "\xC0\x80", longest};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        cr_assert(try_to_put(bad[i], "x", 1, 1) == CLEAVE_INVALID, "name %zu", i);
    }
}

// Each callback fails once so many bytes have passed.
typedef struct flow {
    size_t at, read_limit, write_limit, progress_limit;
} flow;

static cleave_status on_read(void *user, void *into, size_t size, size_t *got) {
    flow *self = user;
    *got = MIN(MIN(size, LONGEST - self->at), 100003);
    memcpy(into, noise + self->at, *got);
    self->at += *got;
    return self->at > self->read_limit ? CLEAVE_SYSTEM : CLEAVE_OK;
}

static cleave_status on_write(void *user, const void *bytes, size_t size) {
    flow *self = user;
    cr_assert(self->at + size <= LONGEST && memcmp(bytes, noise + self->at, size) == 0);
    self->at += size;
    return self->at > self->write_limit ? CLEAVE_SYSTEM : CLEAVE_OK;
}

static cleave_status on_progress(void *user, uint64_t done, uint64_t total) {
    cr_assert(total == 0 || (total == LONGEST && done <= total));
    return done > ((flow *)user)->progress_limit ? CLEAVE_CANCELLED : CLEAVE_OK;
}

static cleave_status stream_in(flow limits) {
    const cleave_put_desc desc = {
        .name = "file", .read = on_read, .copies = 1, .progress = on_progress, .user = &limits};
    return cleave_store_put(nodes[VISITOR], &desc);
}

static cleave_status stream_out(flow limits) {
    const cleave_get_desc desc = {
        .name = "file", .write = on_write, .progress = on_progress, .user = &limits};
    const cleave_status status = cleave_store_get(nodes[VISITOR], &desc, NULL);
    cr_assert(status || limits.at == LONGEST);
    return status;
}

Test(store, a_stream_that_is_cut_short_leaves_the_old_file) {
    start(1);
    put("file", "old", 3, 1);
    cr_assert(stream_in((flow){.read_limit = CHUNK, .progress_limit = LONGEST}) == CLEAVE_SYSTEM);
    cr_assert(stream_in((flow){.read_limit = LONGEST}) == CLEAVE_CANCELLED);
    assert_holds("file", "old", 3);
    await_chunks("a/chunks", 1);

    const flow unlimited = {0, LONGEST, LONGEST, LONGEST};
    MUST(VISITOR, stream_in(unlimited));
    cr_assert(stream_out((flow){.progress_limit = LONGEST}) == CLEAVE_SYSTEM);
    cr_assert(stream_out((flow){.write_limit = LONGEST}) == CLEAVE_CANCELLED);
    MUST(VISITOR, stream_out(unlimited));
}

typedef struct client {
    pthread_t thread;
    size_t number;
    cleave_status status;
} client;

static void *put_and_get(void *user) {
    client *self = user;
    const char name[] = {(char)('0' + self->number), '\0'};
    for (size_t size = SEGMENT; !self->status && size < SEGMENT + 3; size++) {
        self->status = try_to_put(name, noise + self->number, size, 0);
        self->status = self->status ? self->status
                                    : compare(self->number % 2 ? VISITOR : B, name,
                                              noise + self->number, size);
    }
    return NULL;
}

Test(store, threads_share_a_node) {
    start(2);
    client clients[4];
    for (size_t i = 0; i < 4; i++) {
        clients[i] = (client){.number = i};
        cr_assert(pthread_create(&clients[i].thread, NULL, put_and_get, &clients[i]) == 0);
    }
    for (size_t i = 0; i < 4; i++) {
        pthread_join(clients[i].thread, NULL);
        cr_assert(!clients[i].status, "%s", cleave_status_text(clients[i].status));
    }
}

// Valid until the next call. Its size is 0 if there is no such file.
typedef struct content {
    size_t size;
    uint8_t bytes[2 * SEGMENT];
} content;

static content *load(const char *path) {
    static content loaded;
    const int fd = open(path, O_RDONLY);
    const ssize_t size = fd < 0 ? 0 : read(fd, loaded.bytes, sizeof loaded.bytes);
    cr_assert(size >= 0 && (fd < 0 || close(fd) == 0));
    loaded.size = (size_t)size;
    return &loaded;
}

static void save(const char *path, const content *saved) {
    const int fd = creat(path, 0600);
    cr_assert(fd >= 0 && write(fd, saved->bytes, saved->size) == (ssize_t)saved->size);
    close(fd);
}

static bool is_same(const content *one, const content *other) {
    return one->size == other->size && memcmp(one->bytes, other->bytes, one->size) == 0;
}

static void find_chunk(const char *pattern, char path[PATH_MAX]) {
    glob_t found;
    cr_assert(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
    globfree(&found);
}

Test(store, each_folder_has_its_own_key_and_a_new_group_reads_it) {
    start(2);
    memset(noise, 'x', SEGMENT);
    put("file", noise, SEGMENT, 2);
    stop_all();
    char path[PATH_MAX];
    find_chunk("a/chunks/*", path);
    const content *sealed = load(path);
    cr_assert(sealed->size > SEGMENT && !memmem(sealed->bytes, sealed->size, noise, 8));
    const content key = *load("a/key");
    cr_assert(!is_same(&key, load("b/key")));
    struct stat secret;
    cr_assert(stat("a/key", &secret) == 0 && (secret.st_mode & 077) == 0);
    cr_assert(stat("a/store.db", &secret) == 0 && (secret.st_mode & 077) == 0);

    group.key[0]++;
    start(1);
    assert_holds("file", noise, SEGMENT);
}

enum { FLIPPED, TRUNCATED, MISSING };

static void assert_is_mended(int damage) {
    start(2);
    put("file", noise, SEGMENT + 9, 2);
    stop(B);
    char path[PATH_MAX];
    find_chunk("a/chunks/*", path);
    content *sealed = load(path);
    const size_t size = sealed->size;
    sealed->bytes[SEGMENT] ^= damage == FLIPPED;
    sealed->size -= damage == TRUNCATED;
    const content damaged = *sealed;
    save(path, &damaged);
    cr_assert(damage != MISSING || unlink(path) == 0);
    cr_assert(compare(VISITOR, "file", noise, SEGMENT + 9) == CLEAVE_BAD_FILE);
    assert_says(VISITOR, "damaged in every copy");

    MUST(B, try_to_start(B));
    while (load(path)->size != size || is_same(load(path), &damaged)) {
        usleep(POLL_MICROSECONDS);
    }
    stop_all();
    start(1);
    assert_holds("file", noise, SEGMENT + 9);
}

Test(store, a_flipped_bit_is_mended) {
    assert_is_mended(FLIPPED);
}

Test(store, a_truncated_chunk_is_mended) {
    assert_is_mended(TRUNCATED);
}

Test(store, a_missing_chunk_is_mended) {
    assert_is_mended(MISSING);
}

Test(store, a_copy_is_made_again_after_a_loss) {
    start(2);
    put("file", noise, CHUNK + 1, 2);
    MUST(C, try_to_start(C));
    MUST(C, cleave_node_wait(nodes[C], 2, 60));
    stop(B);
    for (cleave_file file = {0};
         file.holder_count != 2 || *file.holders[0].name == 'b' || *file.holders[1].name == 'b';
         usleep(POLL_MICROSECONDS)) {
        MUST(VISITOR, cleave_store_find(nodes[VISITOR], "file", &file));
    }
    stop_all();
    cr_assert(rename("a", "lost") == 0 && rename("c", "a") == 0);
    start(1);
    assert_holds("file", noise, CHUNK + 1);
}

// Then puts back what was `there`.
static void assert_refused(const char *path, const content *there, const char *words) {
    const content wrong = *load(path);
    cr_assert(try_to_start(A) == CLEAVE_BAD_FILE, "%s", words);
    assert_says(A, path);
    assert_says(A, words);
    cr_assert(is_same(&wrong, load(path)), "%s", words);
    save(path, there);
}

static void alter_records(const char *sql) {
    sqlite3 *database = NULL;
    cr_assert(sqlite3_open("a/store.db", &database) == SQLITE_OK &&
              sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(database);
}

Test(store, a_folder_that_is_not_in_order_is_refused_and_left_alone) {
    start(2);
    put("file", "kept", 4, 2);
    stop(B);
    cr_assert(symlink("a", "c") == 0 && try_to_start(C) == CLEAVE_BUSY);
    assert_says(C, "in use");
    stop_all();

    const content key = *load("a/key");
    cr_assert(unlink("a/key") == 0);
    assert_refused("a/key", &key, "is missing");
    save("a/key", load("b/key"));
    assert_refused("a/key", &key, "another state folder");

    const content records = *load("a/store.db");
    cr_assert(unlink("a/store.db") == 0);
    assert_refused("a/store.db", &records, "is missing");
    save("a/store.db", &key);
    assert_refused("a/store.db", &records, "is damaged");
    cr_assert(truncate("a/store.db", (off_t)records.size / 2) == 0);
    assert_refused("a/store.db", &records, "is damaged");
    sqlite3 *browser = NULL;
    cr_assert(sqlite3_open("a/store.db", &browser) == SQLITE_OK &&
              sqlite3_exec(browser, "SELECT * FROM records", NULL, NULL, NULL) == SQLITE_OK);
    cr_assert(try_to_start(A) == CLEAVE_BUSY);
    assert_says(A, "a/store.db: another program has it open");
    sqlite3_close(browser);
    alter_records("PRAGMA application_id = 7");
    assert_refused("a/store.db", &records, "another program's");
    alter_records("PRAGMA user_version = 1000");
    assert_refused("a/store.db", &records, "use a newer Cleave");

    start(1);
    assert_holds("file", "kept", 4);
}

Test(store, nothing_is_acknowledged_into_records_that_have_been_removed) {
    start(1);
    cr_assert(unlink("a/store.db") == 0);
    cr_assert(try_to_put("file", "x", 1, 1) == CLEAVE_NO_SPACE);
    assert_says(VISITOR, "a/store.db: it has been removed");
}

Test(store, a_folder_may_lie_as_deep_as_sqlite_allows) {
    char path[PATH_MAX];
    char name[NAME_MAX] = "";
    memset(name, 'd', 200);
    cr_assert(mkdir(name, 0700) == 0 && chdir(name) == 0 && getcwd(path, sizeof path));
    memset(name, 'd', 480 - strlen(path) - strlen("//a"));
    cr_assert(mkdir(name, 0700) == 0 && chdir(name) == 0);
    start(1);
    put("file", "x", 1, 1);
    stop_all();
    cr_assert(rename("a", "aa") == 0 && symlink("aa", "a") == 0);
    cr_assert(try_to_start(A) == CLEAVE_INVALID);
    assert_says(A, "may have 480 bytes");
}
