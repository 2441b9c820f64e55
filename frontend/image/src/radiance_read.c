// Nothing says where a row starts but the end of the one before. So one thread walks the file,
// checking it and noting the starts, and then all cores decode.
#include "groups.h"
#include "radiance.h"

#include <stdlib.h>

typedef struct row_index {
    size_t width;
    size_t starts[]; // the offset of each row, and of the end of the last
} row_index;

static void decode_row(const void *layout, const uint8_t *file, size_t y, void *scratch,
                       void *pixels) {
    const row_index *index = layout;
    clv_bytes row = {file + index->starts[y], file + index->starts[y + 1]};
    clv_radiance_decode_row(row, index->width, scratch, pixels);
}

static cleave_range spent(const void *layout, size_t rows) {
    const row_index *index = layout;
    return (cleave_range){0, index->starts[rows]};
}

static cleave_status find_rows(clv_call *call, const clv_input *input, clv_bytes rows,
                               const clv_radiance_header *header, row_index *index) {
    index->width = header->width;
    index->starts[0] = (size_t)(rows.at - input->bytes.at);
    clv_row_fault fault = CLV_ROW_SOUND;
    size_t row = 0;
    while (row < header->height && !fault) {
        fault = clv_radiance_skip_row(&rows, header->width);
        index->starts[++row] = (size_t)(rows.at - input->bytes.at);
    }
    if (fault) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "%s in row %zu of %zu",
                        fault == CLV_ROW_TRUNCATED ? "truncated" : "damaged", row, header->height);
    }
    return CLEAVE_OK;
}

static cleave_status decode(clv_call *call, const clv_input *input,
                            const clv_radiance_header *header, const row_index *index,
                            cleave_image *image) {
    cleave_status status =
        cleave_image_create(call->runtime, header->width, header->height, CLEAVE_RGBE, image);
    if (status) {
        return clv_check(call, status);
    }
    memcpy(image->to_rgb, header->to_rgb, sizeof image->to_rgb);
    clv_decoder decoder = {"image_decode_radiance", decode_row, spent, index,
                           clv_radiance_scratch_size(header->width)};
    return clv_decode_groups(call, input, &decoder, image);
}

cleave_status clv_read_radiance(clv_call *call, const clv_input *input, clv_stored *stored) {
    clv_bytes rows = input->bytes;
    clv_radiance_header header;
    cleave_status status = clv_radiance_take_header(call, &rows, &header);
    if (status) {
        return status;
    }
    if (clv_left(rows) / CLV_RGBE_SIZE < header.height) {
        return clv_fail_too_short(call, header.width, header.height);
    }
    stored->orientation = header.orientation;
    row_index *index = malloc(sizeof *index + (header.height + 1) * sizeof *index->starts);
    if (!index) {
        return CLV_FAIL(call, CLEAVE_NO_MEMORY, "no memory for %zu rows", header.height);
    }
    status = find_rows(call, input, rows, &header, index);
    status = status ? status : decode(call, input, &header, index, &stored->image);
    free(index);
    return status;
}
