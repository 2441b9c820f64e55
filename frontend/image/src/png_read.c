// stb_image checks no CRC, overlooks a missing end and ignores EXIF, so the chunks are walked
// first.
#include "png.h"
#include "readers.h"

enum { DEFLATE_MAX_RATIO = 1032, COLOUR_TYPE_PALETTE = 3, COLOUR_BIT = 2, ALPHA_BIT = 4 };

typedef struct chunk {
    const uint8_t *type;
    clv_bytes data;
} chunk;

static bool is_type(const chunk *found, const char *type) {
    return memcmp(found->type, type, 4) == 0;
}

static cleave_status take_chunk(clv_call *call, clv_bytes *file, chunk *found) {
    if (clv_left(*file) < CLV_PNG_CHUNK_OVERHEAD ||
        clv_left(*file) - CLV_PNG_CHUNK_OVERHEAD < clv_get_be32(file->at)) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated: the PNG data has no end");
    }
    size_t size = clv_get_be32(file->at);
    const uint8_t *data = file->at + CLV_PNG_DATA_OFFSET;
    *found = (chunk){file->at + 4, {data, data + size}};
    bool critical = found->type[0] < 'a';
    if (critical && clv_png_crc(file->at, size) != clv_get_be32(found->data.end)) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: a PNG chunk fails its checksum");
    }
    file->at += CLV_PNG_CHUNK_OVERHEAD + size;
    return CLEAVE_OK;
}

// Returns the bits that a pixel takes before compression.
static unsigned parse_header(const uint8_t *header, cleave_image *image) {
    unsigned depth = header[8];
    unsigned type = header[9];
    image->width = clv_get_be32(header);
    image->height = clv_get_be32(header + 4);
    image->format = depth == 16 ? CLEAVE_RGB16 : CLEAVE_RGB8;
    unsigned colours = type & COLOUR_BIT && type != COLOUR_TYPE_PALETTE ? 3 : 1;
    return depth * (colours + (type & ALPHA_BIT ? 1 : 0));
}

cleave_status clv_read_png(clv_call *call, const clv_input *input, clv_stored *stored) {
    clv_bytes file = input->bytes;
    clv_take(&file, CLV_PNG_SIGNATURE);
    cleave_image *image = &stored->image;
    uint64_t pixel_bits = 0;
    uint64_t deflated_size = 0;
    chunk found;
    do {
        cleave_status status = take_chunk(call, &file, &found);
        if (status) {
            return status;
        }
        if (is_type(&found, "IHDR") && clv_left(found.data) == CLV_PNG_IHDR_SIZE) {
            pixel_bits = parse_header(found.data.at, image);
        } else if (is_type(&found, "IDAT")) {
            deflated_size += clv_left(found.data);
        } else if (is_type(&found, "eXIf")) {
            stored->orientation = clv_exif_orientation(found.data);
        }
    } while (!is_type(&found, "IEND"));

    cleave_status status = clv_check_dimensions(call, image->width, image->height);
    if (!status &&
        deflated_size * DEFLATE_MAX_RATIO < pixel_bits * image->width * image->height / 8) {
        return clv_fail_too_short(call, image->width, image->height);
    }
    return status ? status : clv_decode_with_stb(call, input, stored);
}
