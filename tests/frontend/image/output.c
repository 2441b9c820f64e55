// Files appear whole or not at all, whatever their format.
#include "fixture.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

ImageSuite(output);

static const char *const names[] = {"out.png", "out.jpg", "out.ppm"};

static enum { FULL_FEATURED, NO_LINKS, NO_NAMELESS_FILES, FILE_SYSTEMS } file_system;

// Runs on this thread just before its `writes_to_go`th write to a regular file.
static _Thread_local void (*interruption)(void);
static _Thread_local int writes_to_go;

int __real_open64(const char *path, int flags, ...);
int __real_linkat(int from_folder, const char *from, int to_folder, const char *to, int flags);
ssize_t __real_write(int fd, const void *data, size_t size);

int __wrap_open64(const char *path, int flags, ...) {
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    if (nameless && file_system == NO_NAMELESS_FILES) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    mode_t mode = nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return __real_open64(path, flags, mode);
}

int __wrap_linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    errno = EACCES;
    return file_system == NO_LINKS ? -1 : __real_linkat(from_folder, from, to_folder, to, flags);
}

ssize_t __wrap_write(int fd, const void *data, size_t size) {
    struct stat file;
    if (interruption && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && --writes_to_go == 0) {
        interruption();
    }
    return __real_write(fd, data, size);
}

static picture small_picture(void) {
    return noise_picture(30, 20, CLEAVE_RGB8);
}

static mode_t mode_of(const char *path) {
    struct stat file;
    cr_assert_eq(lstat(path, &file), 0);
    return file.st_mode;
}

static void assert_written(const char *path) {
    picture source = small_picture();
    cr_assert_eq(write_picture(path, source), CLEAVE_OK, "%s", cleave_last_error(runtime));
    assert_same_picture(read_path(path), source);
}

static void assert_unwritable(const char *path, const char *words) {
    assert_failed(cleave_image_check_writable(runtime, path), CLEAVE_SYSTEM, path, words);
    assert_failed(write_picture(path, small_picture()), CLEAVE_SYSTEM, path, words);
}

static void assert_alone_and_intact(const char *path, blob contents) {
    assert_same_bytes(load(path), contents);
    cr_assert_eq(count_files("."), 1);
}

Test(output, the_ending_names_the_type) {
    cr_assert_eq(cleave_file_type_of("a.b/c.PNG"), CLEAVE_FILE_PNG);
    cr_assert_eq(cleave_file_type_of("c.jpg"), CLEAVE_FILE_JPEG);
    cr_assert_eq(cleave_file_type_of("c.Jpeg"), CLEAVE_FILE_JPEG);
    cr_assert_eq(cleave_file_type_of("c.ppm"), CLEAVE_FILE_PPM);
    cr_assert_eq(cleave_file_type_of("c.pgm"), CLEAVE_FILE_PGM);
    cr_assert_eq(cleave_file_type_of("a.png/c"), CLEAVE_FILE_UNKNOWN);
    cr_assert_eq(cleave_file_type_of("png"), CLEAVE_FILE_UNKNOWN);
}

Test(output, refuses_pixels_that_the_type_cannot_hold) {
    picture source = small_picture();
    assert_failed(write_picture("out.gif", source), CLEAVE_INVALID, "out.gif", ".png");
    assert_failed(write_picture("out.pgm", source), CLEAVE_INVALID, "out.pgm", "CLEAVE_COUNTS");
    source.height++;
    assert_failed(write_picture("out.png", source), CLEAVE_OUT_OF_BOUNDS, "out.png", "30x21");
    cr_assert_eq(count_files("."), 0);
}

Test(output, a_new_file_follows_the_umask_and_an_old_one_keeps_its_mode) {
    umask(027);
    for (file_system = 0; file_system < FILE_SYSTEMS; file_system++) {
        cr_assert_eq(cleave_image_check_writable(runtime, "out.png"), CLEAVE_OK);
        cr_assert_eq(count_files("."), 0);
        assert_written("out.png");
        cr_assert_eq(mode_of("out.png"), S_IFREG | 0640);
        cr_assert_eq(chmod("out.png", 0606), 0);
        assert_written("out.png");
        cr_assert_eq(mode_of("out.png"), S_IFREG | 0606);
        cr_assert_eq(unlink("out.png"), 0);
    }
    cr_assert_eq(count_files("."), 0);
}

Test(output, writes_through_symbolic_links) {
    cr_assert(!mkdir("folder", 0700) && !symlink("folder/next", "out.png") &&
              !symlink("real", "folder/next"));
    for (int round = 0; round < 2; round++) {
        assert_written("out.png");
        cr_assert(S_ISLNK(mode_of("out.png")) && S_ISREG(mode_of("folder/real")));
        cr_assert_eq(count_files("folder"), 2);
    }
}

Test(output, takes_the_longest_name) {
    char name[257];
    memset(name, 'x', sizeof name);
    memcpy(name + sizeof name - 5, ".png", 5);
    assert_unwritable(name, "too long");
    assert_written(name + 1);
    assert_written(name + 1);
}

Test(output, names_what_is_wrong_with_a_path) {
    cr_assert(!mkdir("folder.png", 0700) && !mkfifo("pipe.png", 0600) &&
              !symlink("loop.png", "loop.png"));
    assert_unwritable("missing/out.png", "No such file");
    assert_unwritable("folder.png", "Is a directory");
    assert_unwritable("pipe.png", "not a regular file");
    assert_unwritable("pipe.png/out.png", "Not a directory");
    assert_unwritable("loop.png", "symbolic links");
    cr_assert_eq(count_files("."), 3);
}

Test(output, respects_write_protection) {
    blob old = noise(9);
    save("out.png", old);
    cr_assert(!mkdir("closed", 0555) && !chmod("out.png", 0444) && !chmod(".", 0777));
    const uid_t nobody = 65534;
    bool root = geteuid() == 0; // who may write anywhere
    if (root && setresuid(nobody, nobody, 0) != 0) {
        cr_skip_test("root cannot become another user here");
    }
    assert_unwritable("out.png", "Permission denied");
    assert_unwritable("closed/out.png", "Permission denied");
    cr_assert(!root || setresuid(0, 0, 0) == 0);
    assert_same_bytes(load("out.png"), old);
}

// A limit on file size fails a write partway, just as a full disk does.
Test(output, a_full_disk_leaves_the_old_file) {
    picture source = noise_picture(800, 600, CLEAVE_RGB8);
    blob old = noise(9);
    struct rlimit usual;
    cr_assert_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    for (file_system = 0; file_system < FILE_SYSTEMS; file_system++) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            save(names[i], old);
            setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, usual.rlim_max});
            cleave_status status = write_picture(names[i], source);
            setrlimit(RLIMIT_FSIZE, &usual);
            assert_failed(status, CLEAVE_SYSTEM, names[i], "File too large");
            assert_alone_and_intact(names[i], old);
            unlink(names[i]);
        }
    }
}

static void cancel_everything(void) {
    cleave_cancel_all(runtime);
}

Test(output, cancelling_at_any_write_leaves_the_old_file) {
    picture source = noise_picture(500, 400, CLEAVE_RGB8);
    blob old = noise(9);
    interruption = cancel_everything;
    for (file_system = 0; file_system < FILE_SYSTEMS; file_system++) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            save(names[i], old);
            cleave_status status;
            for (int writes = writes_to_go = 1;; writes_to_go = ++writes) {
                status = write_picture(names[i], source);
                if (writes_to_go > 0) {
                    break;
                }
                assert_failed(status, CLEAVE_CANCELLED, names[i], "cancelled");
                assert_alone_and_intact(names[i], old);
            }
            cr_assert_eq(status, CLEAVE_OK);
            unlink(names[i]);
        }
    }
}

// What is in the folder in the middle of a write is what a kill would leave there.
static void assert_folder_is_empty(void) {
    cr_assert_eq(count_files("."), 0);
}

Test(output, an_unfinished_file_has_no_name) {
    int probe = open(".", O_TMPFILE | O_WRONLY, 0600);
    if (probe < 0) {
        cr_skip_test("this file system has no nameless files");
    }
    close(probe);
    interruption = assert_folder_is_empty;
    writes_to_go = 5;
    assert_written("out.png");
    cr_assert_leq(writes_to_go, 0);
}

static cleave_status fill_slowly(const cleave_piece *piece) {
    usleep(20000);
    memset(piece->args[1], 77, 3);
    return *(const cleave_status *)piece->args[0];
}

static cleave_status write_after_task(cleave_status outcome) {
    cleave_image image;
    cr_assert_eq(cleave_image_create(runtime, 1, 1, CLEAVE_RGB8, &image), CLEAVE_OK);
    cleave_task_desc task = {.kernel = &(cleave_kernel){.name = "fill", .host = fill_slowly},
                             .count = 1,
                             .args = {cleave_value(outcome), cleave_out(image.pixels)}};
    cr_assert_eq(cleave_submit(runtime, &task, NULL), CLEAVE_OK);
    cleave_status status = cleave_image_write(runtime, "out.png", &image);
    cleave_buffer_destroy(image.pixels);
    return status;
}

Test(output, waits_for_the_task_that_makes_the_pixels) {
    assert_failed(write_after_task(CLEAVE_KERNEL_FAILED), CLEAVE_DEPENDENCY_FAILED, "out.png", "");
    cr_assert_eq(count_files("."), 0);
    cr_assert_eq(write_after_task(CLEAVE_OK), CLEAVE_OK);
    cr_assert_arr_eq(read_path("out.png").pixels.data, ((uint8_t[]){77, 77, 77}), 3);
}

static cleave_status write_from_kernel(const cleave_piece *piece) {
    return cleave_image_write(runtime, "out.png", piece->args[0]);
}

Test(output, refuses_to_wait_where_that_would_deadlock) {
    cleave_image image;
    cr_assert_eq(cleave_image_create(runtime, 600, 600, CLEAVE_RGB8, &image), CLEAVE_OK);
    cleave_task_desc task = {.kernel = &(cleave_kernel){.name = "write", .host = write_from_kernel},
                             .count = 1,
                             .args = {cleave_value(image)}};
    cr_assert_eq(cleave_run(runtime, &task), CLEAVE_DEADLOCK);
    cleave_runtime_pause(runtime);
    assert_failed(cleave_image_write(runtime, "out.png", &image), CLEAVE_DEADLOCK, "out.png",
                  "paused");
    cleave_runtime_resume(runtime);
    cr_assert_eq(count_files("."), 0);
    cr_assert_eq(cleave_image_write(runtime, "out.png", &image), CLEAVE_OK);
}

// The sizes cut PNG's bands within pixels, and in rows both narrower and wider than a band.
Test(output, rgba_gives_the_same_files_as_rgb) {
    const struct {
        const char *path;
        size_t width, height;
    } cases[] = {{"a.png", 1, 1}, {"a.png", 701, 400}, {"a.png", 87382, 3}, {"a.png", 200000, 2},
                 {"a.ppm", 1, 1}, {"a.ppm", 701, 400}, {"a.jpg", 53, 31}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        picture rgb = noise_picture(cases[i].width, cases[i].height, CLEAVE_RGB8);
        picture rgba = {rgb.width, rgb.height, .format = CLEAVE_RGBA8};
        for (size_t at = 0; at < rgb.pixels.size; at += 3) {
            put(&rgba.pixels, rgb.pixels.data + at, 3);
            put_be(&rgba.pixels, 255, 1);
        }
        cr_assert_eq(write_picture(cases[i].path, rgb), CLEAVE_OK);
        blob expected = load(cases[i].path);
        cr_assert_eq(write_picture(cases[i].path, rgba), CLEAVE_OK);
        assert_same_bytes(load(cases[i].path), expected);
    }
}
