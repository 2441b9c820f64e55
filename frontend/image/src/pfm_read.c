// Portable float maps: "PF" (colour) or "Pf" (grey), width, height and a scale that is negative for
// little-endian, then rows of floats from bottom to top.
#include "groups.h"
#include "readers.h"
#include "text.h"

typedef struct pfm_header {
    size_t width, height, channels;
    size_t size; // of the header itself
    bool swapped;
} pfm_header;

static size_t stored_row_size(const pfm_header *header) {
    return header->width * header->channels * sizeof(float);
}

// The header ends with its last line, or failing that with one space.
static bool take_header_end(clv_bytes *file) {
    if (clv_left(*file) == 0 || !clv_is_space(*file->at)) {
        return false;
    }
    clv_bytes rest = *file;
    while (clv_take(&rest, " ") || clv_take(&rest, "\r")) {
    }
    file->at = clv_take(&rest, "\n") ? rest.at : file->at + 1;
    return true;
}

static cleave_status parse_header(clv_call *call, clv_bytes file, pfm_header *header) {
    clv_bytes rest = {file.at + 2, file.end};
    double scale;
    if (!clv_take_count(&rest, &header->width) || !clv_take_count(&rest, &header->height) ||
        !clv_take_real(&rest, &scale) || !take_header_end(&rest) || scale == 0) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "%s in the PFM header",
                        clv_left(rest) == 0 ? "truncated" : "damaged");
    }
    header->channels = clv_starts_with(file, "PF") ? 3 : 1;
    header->size = (size_t)(rest.at - file.at);
    header->swapped = (scale < 0) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    cleave_status status = clv_check_dimensions(call, header->width, header->height);
    if (!status &&
        clv_left(rest) / sizeof(float) / header->channels < header->width * header->height) {
        return clv_fail_too_short(call, header->width, header->height);
    }
    return status;
}

// Floats travel as integers, which keeps every NaN as it is.
static void convert_row(const pfm_header *header, const uint8_t *restrict from,
                        uint32_t *restrict to) {
    if (header->channels == 3) {
        memcpy(to, from, stored_row_size(header));
    } else {
        for (size_t x = 0; x < header->width; x++) {
            memcpy(&to[3 * x], from + x * sizeof(float), sizeof(float));
            to[3 * x + 1] = to[3 * x + 2] = to[3 * x];
        }
    }
    for (size_t i = 0; header->swapped && i < 3 * header->width; i++) {
        to[i] = __builtin_bswap32(to[i]);
    }
}

// Where the file has the last of the picture's first `rows` rows.
static size_t offset_of(const pfm_header *header, size_t rows) {
    return header->size + (header->height - rows) * stored_row_size(header);
}

static void decode_row(const void *layout, const uint8_t *file, size_t y, void *scratch,
                       void *pixels) {
    (void)scratch;
    convert_row(layout, file + offset_of(layout, y + 1), pixels);
}

static cleave_range spent(const void *layout, size_t rows) {
    return (cleave_range){offset_of(layout, rows), offset_of(layout, 0)};
}

cleave_status clv_read_pfm(clv_call *call, const clv_input *input, clv_stored *stored) {
    pfm_header header = {0};
    cleave_status status = parse_header(call, input->bytes, &header);
    if (status) {
        return status;
    }
    cleave_image *image = &stored->image;
    status =
        cleave_image_create(call->runtime, header.width, header.height, CLEAVE_RGB_FLOAT, image);
    clv_decoder decoder = {"image_decode_pfm", decode_row, spent, .layout = &header};
    return status ? clv_check(call, status) : clv_decode_groups(call, input, &decoder, image);
}
