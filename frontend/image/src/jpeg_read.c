// stb_image invents the pixels that a JPEG lacks, trusts the size of its Huffman tables and ignores
// EXIF, so the segments are walked first.
#include "readers.h"

enum marker {
    STUFFED_BYTE = 0x00,
    BASELINE_FRAME = 0xc0,
    PROGRESSIVE_FRAME = 0xc2,
    HUFFMAN_TABLES = 0xc4,
    LAST_FRAME = 0xcf,
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE = 0xd9,
    START_OF_SCAN = 0xda,
    APP1 = 0xe1,
    FILL = 0xff,
};

enum { FRAME_HEADER_SIZE = 6, TABLE_HEADER_SIZE = 17, MAX_TABLE_CODES = 256, BLOCK_PIXELS = 64 };

// Steps over coded data, restarts and padding. Returns 0 if the file ends first.
static unsigned take_marker(clv_bytes *file) {
    while (clv_left(*file) >= 2) {
        const uint8_t *prefix = memchr(file->at, FILL, clv_left(*file) - 1);
        if (!prefix) {
            break;
        }
        unsigned marker = prefix[1];
        file->at = prefix + (marker == FILL ? 1 : 2);
        if (marker != FILL && marker != STUFFED_BYTE &&
            (marker < FIRST_RESTART || marker > START_OF_IMAGE)) {
            return marker;
        }
    }
    return 0;
}

static bool take_segment(clv_bytes *file, clv_bytes *segment) {
    size_t size = clv_left(*file) >= 2 ? clv_get_be16(file->at) : 0;
    if (size < 2 || size > clv_left(*file)) {
        return false;
    }
    *segment = (clv_bytes){file->at + 2, file->at + size};
    file->at = segment->end;
    return true;
}

static cleave_status check_tables(clv_call *call, clv_bytes tables) {
    while (clv_left(tables) >= TABLE_HEADER_SIZE) {
        size_t codes = 0;
        for (size_t length = 1; length < TABLE_HEADER_SIZE; length++) {
            codes += tables.at[length];
        }
        if (codes > MAX_TABLE_CODES || TABLE_HEADER_SIZE + codes > clv_left(tables)) {
            break;
        }
        tables.at += TABLE_HEADER_SIZE + codes;
    }
    if (clv_left(tables) > 0) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: a JPEG Huffman table is too long");
    }
    return CLEAVE_OK;
}

static cleave_status parse_frame(clv_call *call, unsigned marker, clv_bytes frame,
                                 cleave_image *image) {
    if (clv_left(frame) < FRAME_HEADER_SIZE || image->width > 0) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged in the JPEG frame header");
    }
    if (marker > PROGRESSIVE_FRAME || frame.at[0] != 8) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE,
                        "lossless, arithmetic-coded and 12-bit JPEG are not supported");
    }
    image->height = clv_get_be16(frame.at + 1);
    image->width = clv_get_be16(frame.at + 3);
    image->format = CLEAVE_RGB8;
    return clv_check_dimensions(call, image->width, image->height);
}

cleave_status clv_read_jpeg(clv_call *call, const clv_input *input, clv_stored *stored) {
    clv_bytes file = input->bytes;
    cleave_image *image = &stored->image;
    const uint8_t *first_scan = NULL;
    bool has_exif = false;
    for (unsigned marker; (marker = take_marker(&file)) != END_OF_IMAGE;) {
        clv_bytes segment;
        cleave_status status = CLEAVE_OK;
        if (!marker || !take_segment(&file, &segment)) {
            status = CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated: the JPEG data has no end");
        } else if (marker == HUFFMAN_TABLES) {
            status = check_tables(call, segment);
        } else if (marker >= BASELINE_FRAME && marker <= LAST_FRAME) {
            status = parse_frame(call, marker, segment, image);
        } else if (marker == START_OF_SCAN && !first_scan) {
            first_scan = segment.end;
        } else if (marker == APP1 && !has_exif && clv_take(&segment, "Exif")) {
            segment.at += clv_least(2, clv_left(segment));
            stored->orientation = clv_exif_orientation(segment);
            has_exif = true;
        }
        if (status) {
            return status;
        }
    }
    if (!first_scan || image->width == 0) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: the JPEG data holds no picture");
    }
    // Every block takes at least one bit.
    if ((size_t)(file.at - first_scan) < image->width * image->height / BLOCK_PIXELS / 8) {
        return clv_fail_too_short(call, image->width, image->height);
    }
    return clv_decode_with_stb(call, input, stored);
}
