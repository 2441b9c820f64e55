#include "rows/picture.h"

#include "driver/row.h"
#include "rows/ours.h"
#include <cleave/image.h>
#include <math.h>
#include <stb_image_write.h>
#include <stdlib.h>
#include <string.h>

static size_t mirror(size_t at, size_t length) {
    return at / length % 2 ? length - 1 - at % length : at % length;
}

// A size of 0 is the file's own.
static struct picture picture_read(const char *path, size_t width, size_t height) {
    cleave_image image;
    void *pixels = NULL;
    ours_begin(NULL);
    must(cleave_image_read(runtime, path, &image));
    if (image.format != CLEAVE_RGBE) {
        job_fail("%s: not a Radiance picture", path);
    }
    must(cleave_buffer_acquire(image.pixels, CLEAVE_ALL, CLEAVE_READ, &pixels));
    struct picture picture = {width ? width : image.width, height ? height : image.height, NULL};
    picture.rgbe = job_allocate(picture.width * picture.height * 4);
    for (size_t y = 0; y < picture.height; y++) {
        const uint32_t *row = (uint32_t *)pixels + mirror(y, image.height) * image.width;
        for (size_t x = 0; x < picture.width; x++) {
            memcpy(picture.rgbe[y * picture.width + x], &row[mirror(x, image.width)], 4);
        }
    }
    must(cleave_buffer_release(image.pixels, CLEAVE_ALL));
    ours_end();
    return picture;
}

struct picture picture_choose(const struct options *options, size_t width, size_t height) {
    if (options->picture) {
        return picture_read(options->picture, options->width, options->height);
    }
    return picture_generate(options->width ? options->width : width,
                            options->height ? options->height : height, options->seed);
}

// Returns the luminance.
static double decode(const uint8_t rgbe[4], double rgb[3]) {
    const double scale = rgbe[3] ? ldexp(1, rgbe[3] - 136) : 0;
    for (int channel = 0; channel < 3; channel++) {
        rgb[channel] = rgbe[channel] * scale;
    }
    return RED_WEIGHT * rgb[0] + GREEN_WEIGHT * rgb[1] + BLUE_WEIGHT * rgb[2];
}

void picture_write_radiance(const struct picture *picture, const char *path) {
    const size_t count = picture->width * picture->height;
    float *channels = job_allocate(count * sizeof(float[3]));
    for (size_t i = 0; i < count; i++) {
        double rgb[3];
        decode(picture->rgbe[i], rgb);
        for (size_t channel = 0; channel < 3; channel++) {
            channels[3 * i + channel] = (float)rgb[channel];
        }
    }
    if (!stbi_write_hdr(path, (int)picture->width, (int)picture->height, 3, channels)) {
        job_fail("cannot write %s", path);
    }
    free(channels);
}

void picture_tonemap(const struct picture *picture, uint8_t *out) {
    const size_t count = picture->width * picture->height;
    double rgb[3], log_sum = 0, lit = 0, brightest = 0;
    for (size_t i = 0; i < count; i++) {
        const double luminance = decode(picture->rgbe[i], rgb);
        if (luminance > 0) {
            log_sum += log(luminance);
            lit++;
            brightest = fmax(brightest, luminance);
        }
    }
    const double scale = TONEMAP_KEY / exp(log_sum / lit), white = scale * brightest;
    for (size_t i = 0; i < count; i++) {
        const double level = scale * decode(picture->rgbe[i], rgb);
        const double gain = level > 0 ? scale * (1 + level / (white * white)) / (1 + level) : 0;
        for (size_t channel = 0; channel < 3; channel++) {
            const double linear = fmin(rgb[channel] * gain, 1);
            *out++ = (uint8_t)lround(255 * pow(linear, 1 / TONEMAP_GAMMA));
        }
    }
}

void picture_stage(const struct picture *picture, size_t place) {
    const size_t count = picture->width * picture->height;
    uint8_t *expected = job_allocate(count * 3);
    picture_tonemap(picture, expected);
    job_write("picture", place * count * 4, picture->rgbe, count * 4);
    job_write("expected", place * count * 3, expected, count * 3);
    free(expected);
    set_number("WIDTH", (double)picture->width);
    set_number("HEIGHT", (double)picture->height);
    set_number("PICTURES", (double)place + 1);
}
