// Decodes with the C++ library's RGBA interface. That reads only by path, so it gets a nameless
// copy of the bytes that were checked, which each piece opens for itself.
#include "exr.h"
#include "output.h"

#include <linux/memfd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RUN = 256 }; // pixels that are widened at a time

typedef struct path {
    char text[32];
} path;

static path path_of(int fd) {
    path made;
    snprintf(made.text, sizeof made.text, "/proc/self/fd/%d", fd);
    return made;
}

cleave_status clv_exr_prepare_rgba(clv_call *call, clv_exr *exr) {
    exr->copy = (int)syscall(SYS_memfd_create, "cleave-exr", MFD_CLOEXEC);
    if (exr->copy < 0 || access(path_of(exr->copy).text, R_OK) != 0) {
        return CLV_FAIL(call, CLEAVE_SYSTEM, "cannot pass it to OpenEXR through /proc: %s",
                        strerror(errno));
    }
    cleave_status status =
        clv_output_write(call, &(clv_output){.fd = exr->copy}, exr->bytes.at, clv_left(exr->bytes));
    return status ? status : clv_exr_load_rgba(call, &exr->library);
}

static void widen(const clv_exr *exr, const ImfRgba *row, float *pixels) {
    float run[4 * RUN];
    for (size_t x = 0; x < exr->width; x += RUN) {
        size_t count = clv_least(RUN, exr->width - x);
        exr->library.ImfHalfToFloatArray((int)(4 * count), (const ImfHalf *)(row + x), run);
        for (size_t i = 0; i < count; i++) {
            memcpy(pixels + 3 * (x + i), run + 4 * i, 3 * sizeof(float));
        }
    }
}

static bool read_rows(const clv_exr *exr, ImfInputFile *file, ImfRgba *row, cleave_range rows,
                      float *pixels) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the place of x = 0 may be outside any object
    ImfRgba *origin = (ImfRgba *)((uintptr_t)row - (uintptr_t)exr->left * sizeof *row);
    if (!exr->library.ImfInputSetFrameBuffer(file, origin, 1, 0)) {
        return false;
    }
    for (size_t y = rows.begin; y < rows.end; y++, pixels += 3 * exr->width) {
        if (!exr->library.ImfInputReadPixels(file, exr->top + (int)y, exr->top + (int)y)) {
            return false;
        }
        widen(exr, row, pixels);
    }
    return true;
}

cleave_status clv_exr_decode_rgba(const clv_exr *exr, cleave_range rows, float *pixels) {
    ImfRgba *row = calloc(exr->width, sizeof *row);
    if (!row) {
        return CLEAVE_NO_MEMORY;
    }
    ImfInputFile *file = exr->library.ImfOpenInputFile(path_of(exr->copy).text);
    cleave_status status =
        file && read_rows(exr, file, row, rows, pixels) ? CLEAVE_OK : clv_exr_failure();
    if (file) {
        exr->library.ImfCloseInputFile(file);
    }
    free(row);
    return status;
}
