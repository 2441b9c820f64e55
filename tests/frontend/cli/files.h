// The inputs that the tests write, and the outputs that they read.
#ifndef TEST_FILES_H
#define TEST_FILES_H

#include "support/folder.h"
#include <stdbool.h>
#include <stddef.h>

void write_text(const char *path, const char *text);
void read_text(const char *path, char *text, size_t capacity);

bool exists(const char *path);

// A channel of the scene that write_scene saves. It spans a dozen stops.
float scene_channel(size_t x, size_t y, size_t channel);

// As PFM.
void write_scene(const char *path, size_t width, size_t height);

typedef struct netpbm {
    size_t width, height;
    const unsigned char *bytes; // valid until the next is read
} netpbm;

// Asserts that `path` is a whole 8-bit PPM or 16-bit PGM.
netpbm read_netpbm(const char *path);

// How far a channel of `picture` is, at worst, from the tone-mapped scene of its size. A `white` of
// 0 is the largest.
double mapping_error(netpbm picture, double key, double white, double gamma);

#endif
