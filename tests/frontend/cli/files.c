#include "files.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    cr_assert(file, "cannot open %s", path);
    return file;
}

// Puts a zero after the bytes.
static size_t read_bytes(const char *path, char *bytes, size_t capacity) {
    FILE *file = open_file(path, "rb");
    size_t size = fread(bytes, 1, capacity - 1, file);
    bytes[size] = '\0';
    fclose(file);
    return size;
}

void write_text(const char *path, const char *text) {
    FILE *file = open_file(path, "w");
    fputs(text, file);
    cr_assert(fclose(file) == 0);
}

void read_text(const char *path, char *text, size_t capacity) {
    read_bytes(path, text, capacity);
}

bool exists(const char *path) {
    return access(path, F_OK) == 0;
}

float scene_channel(size_t x, size_t y, size_t channel) {
    return exp2f((float)((x + 2 * y) % 97) / 8) * (float)(1 + (x * channel + y) % 5);
}

void write_scene(const char *path, size_t width, size_t height) {
    FILE *file = open_file(path, "wb");
    fprintf(file, "PF\n%zu %zu\n-1.0\n", width, height);
    for (size_t y = height; y-- > 0;) {
        for (size_t x = 0; x < width; x++) {
            float pixel[] = {scene_channel(x, y, 0), scene_channel(x, y, 1),
                             scene_channel(x, y, 2)};
            fwrite(pixel, sizeof pixel, 1, file);
        }
    }
    cr_assert(fclose(file) == 0);
}

netpbm read_netpbm(const char *path) {
    static char bytes[4 << 20];
    size_t size = read_bytes(path, bytes, sizeof bytes);
    cr_assert(size > 2 && bytes[0] == 'P', "%s is not Netpbm", path);
    bool is_color = bytes[1] == '6';
    char *at = bytes + 2;
    size_t width = strtoul(at, &at, 10);
    size_t height = strtoul(at, &at, 10);
    cr_assert(strtoul(at, &at, 10) == (is_color ? 255 : 65535));
    at++;
    cr_assert(at + width * height * (is_color ? 3 : 2) == bytes + size, "%s is not whole", path);
    return (netpbm){width, height, (const unsigned char *)at};
}

static double luminance(size_t pixel, size_t width) {
    size_t x = pixel % width, y = pixel / width;
    return 0.2126 * scene_channel(x, y, 0) + 0.7152 * scene_channel(x, y, 1) +
           0.0722 * scene_channel(x, y, 2);
}

double mapping_error(netpbm picture, double key, double white, double gamma) {
    size_t width = picture.width, pixels = width * picture.height;
    double log_sum = 0, largest = 0, worst = 0;
    for (size_t i = 0; i < pixels; i++) {
        log_sum += log(luminance(i, width));
        largest = fmax(largest, luminance(i, width));
    }
    double scale = key / exp(log_sum / (double)pixels);
    white = white > 0 ? white : scale * largest;
    for (size_t i = 0; i < pixels * 3; i++) {
        double scaled = scale * luminance(i / 3, width);
        double channel = scene_channel(i / 3 % width, i / 3 / width, i % 3) * scale *
                         (1 + scaled / (white * white)) / (1 + scaled);
        double wanted = round(255 * pow(fmin(channel, 1), 1 / gamma));
        worst = fmax(worst, fabs(wanted - picture.bytes[i]));
    }
    return worst;
}
