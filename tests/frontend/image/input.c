// Where pictures come from, whatever their format.
#include "fixture.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

ImageSuite(input);

static void assert_unreadable(const char *path, cleave_status expected, const char *words) {
    cleave_image image;
    assert_failed(cleave_image_read(runtime, path, &image), expected, path, words);
    cr_assert_null(image.pixels);
}

Test(input, names_what_is_wrong_with_a_path) {
    assert_unreadable("missing.hdr", CLEAVE_SYSTEM, "No such file");
    cr_assert_eq(mkdir("folder", 0700), 0);
    assert_unreadable("folder", CLEAVE_SYSTEM, "Is a directory");
    assert_unreadable("", CLEAVE_INVALID, "empty");
}

Test(input, names_what_is_not_a_picture) {
    blob file = {0};
    assert_refused(file, "empty");
    put_text(&file, "Dear reader,\n\nthis is a letter.\n");
    assert_refused(file, "not a Radiance, PFM, OpenEXR, PNG or JPEG");
    memcpy(file.data, (uint8_t[]){0x76, 0x2f, 0x31, 0x01}, 4);
    assert_refused(file, "OpenEXR");
}

Test(input, gives_up_on_an_endless_foreign_stream) {
    assert_unreadable("/dev/zero", CLEAVE_BAD_FILE, "not a Radiance");
}

Test(input, goes_by_content_and_not_by_name) {
    picture source = noise_picture(5, 4, CLEAVE_RGB8);
    cr_assert_eq(write_picture("out.png", source), CLEAVE_OK);
    cr_assert_eq(rename("out.png", "out.hdr"), 0);
    assert_same_picture(read_path("out.hdr"), source);
}

static void *feed_pipe(void *file) {
    const blob *bytes = file;
    int fd = open("pipe", O_WRONLY);
    bool fed = write(fd, bytes->data, bytes->size) == (ssize_t)bytes->size;
    close(fd);
    return fed ? file : NULL;
}

Test(input, reads_a_pipe) {
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    for (size_t side = 4; side <= 400; side *= 10) {
        picture source = noise_picture(side, side, CLEAVE_RGB8);
        cr_assert_eq(write_picture("out.png", source), CLEAVE_OK);
        blob file = load("out.png");
        pthread_t feeder;
        cr_assert_eq(pthread_create(&feeder, NULL, feed_pipe, &file), 0);
        assert_same_picture(read_path("pipe"), source);
        void *fed;
        pthread_join(feeder, &fed);
        cr_assert_not_null(fed);
    }
}

// Opening a pipe for writing waits for its reader, so by then the call has begun.
static void *cancel_the_reader(void *fd) {
    *(int *)fd = open("pipe", O_WRONLY);
    cleave_cancel_all(runtime);
    return NULL;
}

Test(input, cancelling_ends_the_wait_for_a_silent_pipe) {
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    pthread_t canceller;
    int fd;
    cr_assert_eq(pthread_create(&canceller, NULL, cancel_the_reader, &fd), 0);
    assert_unreadable("pipe", CLEAVE_CANCELLED, "cancelled");
    pthread_join(canceller, NULL);
    close(fd);
}
