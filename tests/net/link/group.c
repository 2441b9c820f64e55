// Group files, as the library writes them and as people save them.
#include "fixture.h"
#include "support/folder.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define HALF "000102030405060708090a0b0c0d0e0f"
#define KEY HALF "101112131415161718191a1b1c1d1e1f"
#define UPPER_KEY "000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F"

static test_node app;
static char folder[] = P_tmpdir "/cleave-group-XXXXXX";

static void enter_folder(void) {
    app.runtime = new_runtime();
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void leave_folder(void) {
    unlink("key");
    unlink("second");
    rmdir(folder);
    stop_node(&app);
}

TestSuite(group, .init = enter_folder, .fini = leave_folder);

static void save(const char *text, size_t size) {
    FILE *file = fopen("key", "wb");
    cr_assert(file && fwrite(text, 1, size, file) == size && fclose(file) == 0);
}

Test(group, a_new_file_is_private_and_has_a_key_of_its_own) {
    umask(0);
    cleave_group first;
    cleave_group second;
    assert_ok(&app, cleave_group_create(app.runtime, "key"));
    assert_ok(&app, cleave_group_create(app.runtime, "second"));
    assert_ok(&app, cleave_group_load(app.runtime, "key", &first));
    assert_ok(&app, cleave_group_load(app.runtime, "second", &second));
    cr_assert_arr_neq(first.key, second.key, sizeof first.key);
    struct stat facts;
    cr_assert(stat("key", &facts) == 0 && (facts.st_mode & 0777) == 0600);
    cr_assert_eq(count_files("."), 2);
}

Test(group, nothing_is_overwritten) {
    save("precious", 8);
    cr_assert_eq(symlink("nowhere", "second"), 0);
    assert_fails(&app, cleave_group_create(app.runtime, "key"), CLEAVE_SYSTEM,
                 "key already exists");
    assert_fails(&app, cleave_group_create(app.runtime, "second"), CLEAVE_SYSTEM, "already exists");
    struct stat facts;
    cr_assert(stat("key", &facts) == 0 && facts.st_size == 8);
    cr_assert_eq(count_files("."), 2);
}

Test(group, a_failed_write_leaves_nothing) {
    assert_fails(&app, cleave_group_create(app.runtime, "no/key"), CLEAVE_SYSTEM,
                 "no/key: No such");
    assert_fails(&app, cleave_group_create(app.runtime, ""), CLEAVE_INVALID, "`path`");
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){20, before.rlim_max});
    const cleave_status status = cleave_group_create(app.runtime, "key");
    setrlimit(RLIMIT_FSIZE, &before);
    assert_fails(&app, status, CLEAVE_SYSTEM, "cannot write key");
    cr_assert_eq(count_files("."), 0);
}

Test(group, loading_tolerates_what_editors_do) {
    static const char *const texts[] = {
        "cleave-group 1 " KEY "\n",
        "cleave-group 1 " KEY,
        "\xEF\xBB\xBF"
        "cleave-group 1 " KEY "\r\n",
        "CLEAVE-GROUP 1 " UPPER_KEY "\n",
        "\r\n  cleave-group\t1\r\n" KEY " \t\n\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        cleave_group group = {0};
        save(texts[i], strlen(texts[i]));
        assert_ok(&app, cleave_group_load(app.runtime, "key", &group));
        for (size_t byte = 0; byte < sizeof group.key; byte++) {
            cr_assert_eq(group.key[byte], byte, "in text %zu", i);
        }
    }
}

Test(group, loading_names_what_is_wrong) {
    static const char *const cases[][2] = {
        {"", "key is empty"},
        {" \r\n", "key is empty"},
        {"cleave-group", "cut short"},
        {"cleave-group 1", "cut short"},
        {"cleave-group 1 " HALF "\n", "cut short"},
        {"cleave-group 1 " KEY "0\n", "damaged"},
        {"cleave-group 1 " HALF "x" HALF, "damaged"},
        {"cleave-group 1 " KEY "\ncleave-group 1 " KEY, "something follows"},
        {"cleave-group " KEY, "no version"},
        {"cleave-group 2 anything", "newer version"},
        {KEY, "not a group file"},
        {"\x89PNG\r\n", "not a group file"},
        {"\xFF\xFE"
         "c",
         "UTF-16"},
    };
    cleave_group group;
    assert_fails(&app, cleave_group_load(app.runtime, "key", &group), CLEAVE_SYSTEM,
                 "key: No such");
    assert_fails(&app, cleave_group_load(app.runtime, ".", &group), CLEAVE_SYSTEM, "a folder");
    assert_fails(&app, cleave_group_load(app.runtime, "/dev/zero", &group), CLEAVE_BAD_FILE,
                 "not a group file");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        save(cases[i][0], strlen(cases[i][0]));
        assert_fails(&app, cleave_group_load(app.runtime, "key", &group), CLEAVE_BAD_FILE,
                     cases[i][1]);
    }
}
