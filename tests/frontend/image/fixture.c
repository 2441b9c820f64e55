#include "fixture.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

cleave_runtime *runtime;

static char folder[4096];
static size_t descriptors_at_start;
static unsigned short random_state[3] = {1, 2, 3};

static struct allocation {
    struct allocation *next;
    max_align_t bytes[];
} * allocations;

// Criterion reports every assertion to another process, which is too slow for inner loops.
#define require(condition, ...)                                                                    \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            cr_assert_fail(__VA_ARGS__);                                                           \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

void restart_runtime(const cleave_runtime_desc *desc) {
    cleave_runtime_destroy(runtime);
    cr_assert_eq(cleave_runtime_create(desc, &runtime), CLEAVE_OK);
}

void fixture_open(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/cleave-image-XXXXXX", parent ? parent : "/tmp");
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
    descriptors_at_start = count_files("/proc/self/fd");
    restart_runtime(&(cleave_runtime_desc){.devices = "host", .threads = 3});
}

void fixture_close(void) {
    cleave_runtime_destroy(runtime);
    while (allocations) {
        struct allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
    remove_tree(folder);
    cr_assert_eq(count_files("/proc/self/fd"), descriptors_at_start);
}

size_t random_below(size_t limit) {
    return (size_t)nrand48(random_state) % limit;
}

void put(blob *to, const void *data, size_t size) {
    if (!to->data || to->size + size > to->capacity) {
        to->capacity = 2 * to->size + size;
        struct allocation *larger = malloc(sizeof *larger + to->capacity);
        require(larger, "out of memory");
        larger->next = allocations;
        allocations = larger;
        if (to->data) {
            memcpy(larger->bytes, to->data, to->size);
        }
        to->data = (uint8_t *)larger->bytes;
    }
    memcpy(to->data + to->size, data, size);
    to->size += size;
}

void put_be(blob *to, size_t value, unsigned size) {
    while (size-- > 0) {
        put(to, &(uint8_t){(uint8_t)(value >> 8 * size)}, 1);
    }
}

void put_text(blob *to, const char *format, ...) {
    char text[4096];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    put(to, text, strlen(text));
}

blob noise(size_t size) {
    blob bytes = {0};
    while (bytes.size < size) {
        put_be(&bytes, random_below(1 << 24), 3);
    }
    bytes.size = size;
    return bytes;
}

void save(const char *path, blob file) {
    unlink(path); // ext4 syncs a file that is truncated and rewritten
    FILE *stream = fopen(path, "wb");
    require(stream, "cannot create %s", path);
    require(file.size == 0 || fwrite(file.data, file.size, 1, stream) == 1, "cannot write");
    require(fclose(stream) == 0, "cannot close %s", path);
}

blob load(const char *path) {
    FILE *stream = fopen(path, "rb");
    require(stream, "cannot open %s", path);
    blob file = {0};
    char block[4096];
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;) {
        put(&file, block, size);
    }
    fclose(stream);
    return file;
}

picture noise_picture(size_t width, size_t height, cleave_pixel_format format) {
    return (picture){width, height, format, noise(width * height * cleave_pixel_size(format)), {0}};
}

picture smooth_picture(size_t width, size_t height) {
    picture result = {.width = width, .height = height, .format = CLEAVE_RGB8};
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t red = 255 * x / width;
            size_t green = 255 * y / height;
            put_be(&result.pixels, red << 16 | green << 8 | (red + green) / 2, 3);
        }
    }
    return result;
}

const uint8_t *pixel_at(picture source, size_t x, size_t y) {
    return source.pixels.data + (y * source.width + x) * cleave_pixel_size(source.format);
}

picture turned(picture stored, unsigned orientation) {
    picture result = {.width = orientation > 4 ? stored.height : stored.width,
                      .height = orientation > 4 ? stored.width : stored.height,
                      .format = stored.format};
    size_t right = stored.width - 1;
    size_t bottom = stored.height - 1;
    for (size_t y = 0; y < result.height; y++) {
        for (size_t x = 0; x < result.width; x++) {
            size_t columns[] = {x, right - x, right - x, x, y, y, right - y, right - y};
            size_t rows[] = {y, y, bottom - y, bottom - y, x, bottom - x, bottom - x, x};
            put(&result.pixels, pixel_at(stored, columns[orientation - 1], rows[orientation - 1]),
                cleave_pixel_size(stored.format));
        }
    }
    return result;
}

blob exif_block(unsigned orientation, bool big_endian) {
    const struct {
        size_t value;
        unsigned size;
    } fields[] = {
        {42, 2},    {8, 4}, {2, 2},                           // header; two entries
        {0x100, 2}, {4, 2}, {1, 4}, {640, 4},                 // width
        {0x112, 2}, {3, 2}, {1, 4}, {orientation, 2}, {0, 2}, // orientation
        {0, 4},                                               // no further directory
    };
    blob exif = {0};
    put_text(&exif, big_endian ? "MM" : "II");
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        for (unsigned byte = 0; byte < fields[i].size; byte++) {
            put_be(&exif, fields[i].value >> 8 * (big_endian ? fields[i].size - 1 - byte : byte),
                   1);
        }
    }
    return exif;
}

picture read_path(const char *path) {
    cleave_image image;
    require(cleave_image_read(runtime, path, &image) == CLEAVE_OK, "%s",
            cleave_last_error(runtime));
    picture result = {.width = image.width, .height = image.height, .format = image.format};
    memcpy(result.to_rgb, image.to_rgb, sizeof result.to_rgb);
    void *pixels;
    cr_assert_eq(cleave_buffer_acquire(image.pixels, CLEAVE_ALL, CLEAVE_READ, &pixels), CLEAVE_OK);
    put(&result.pixels, pixels, cleave_buffer_size(image.pixels));
    cleave_buffer_release(image.pixels, CLEAVE_ALL);
    cleave_buffer_destroy(image.pixels);
    return result;
}

picture read_blob(blob file) {
    save(INPUT, file);
    return read_path(INPUT);
}

cleave_status write_picture(const char *path, picture source) {
    cleave_image image = {.width = source.width, .height = source.height, .format = source.format};
    require(!cleave_buffer_wrap(runtime, source.pixels.data, source.pixels.size, &image.pixels),
            "%s", cleave_last_error(runtime));
    cleave_status status = cleave_image_write(runtime, path, &image);
    cleave_buffer_destroy(image.pixels);
    return status;
}

picture read_bitmap(const char *path) {
    cleave_bitmap bitmap;
    require(!cleave_bitmap_read(&bitmap, runtime, path), "%s", cleave_last_error(runtime));
    picture result = {cleave_width(&bitmap), cleave_height(&bitmap), .format = CLEAVE_RGBA8};
    put(&result.pixels, cleave_view(&bitmap), 4 * cleave_count(&bitmap));
    cr_assert_eq(cleave_free(&bitmap), CLEAVE_OK);
    return result;
}

cleave_status write_bitmap(const char *path, picture source) {
    cleave_bitmap bitmap;
    cleave_picture_wrap(&bitmap, runtime, source.pixels.data, source.width, source.height);
    cleave_status status = cleave_bitmap_write(&bitmap, path);
    cr_assert_eq(cleave_free(&bitmap), CLEAVE_OK, "%s", cleave_last_error(runtime));
    return status;
}

void assert_same_bytes(blob actual, blob expected) {
    cr_assert_eq(actual.size, expected.size, "%zu bytes, not %zu", actual.size, expected.size);
    for (size_t i = 0; i < actual.size; i++) {
        require(actual.data[i] == expected.data[i], "byte %zu of %zu is %u, not %u", i, actual.size,
                actual.data[i], expected.data[i]);
    }
}

void assert_same_picture(picture actual, picture expected) {
    cr_assert(actual.width == expected.width && actual.height == expected.height,
              "%zux%zu, not %zux%zu", actual.width, actual.height, expected.width, expected.height);
    cr_assert_eq(actual.format, expected.format);
    assert_same_bytes(actual.pixels, expected.pixels);
}

void assert_failed(cleave_status actual, cleave_status expected, const char *path,
                   const char *words) {
    const char *message = cleave_last_error(runtime);
    cr_assert_eq(actual, expected, "%s: %s, not %s (%s)", path, cleave_status_text(actual),
                 cleave_status_text(expected), message);
    cr_assert(strncmp(message, path, strlen(path)) == 0 && strstr(message, words),
              "\"%s\" should name %s and say \"%s\"", message, path, words);
}

void assert_refused(blob file, const char *words) {
    save(INPUT, file);
    cleave_image image;
    assert_failed(cleave_image_read(runtime, INPUT, &image), CLEAVE_BAD_FILE, INPUT, words);
    cr_assert_null(image.pixels);
}

void assert_every_cut_refused(blob file) {
    read_blob(file);
    while (file.size-- > 0) {
        assert_refused(file, file.size > 16 ? "truncated" : "");
    }
}

void assert_survives_damage(blob file, void (*repair)(blob file)) {
    size_t refusals = 0;
    for (int round = 0; round < 400; round++) {
        blob damaged = {0};
        put(&damaged, file.data, file.size);
        for (size_t changes = 1 + random_below(3); changes > 0; changes--) {
            damaged.data[random_below(file.size)] = (uint8_t)random_below(256);
        }
        if (repair) {
            repair(damaged);
        }
        save(INPUT, damaged);
        cleave_image image;
        cleave_status status = cleave_image_read(runtime, INPUT, &image);
        require(status ? status == CLEAVE_BAD_FILE : !cleave_image_check(runtime, &image, "image"),
                "round %d: %s", round, cleave_last_error(runtime));
        cleave_buffer_destroy(image.pixels);
        refusals += status != CLEAVE_OK;
    }
    cr_assert_gt(refusals, 0);
}
