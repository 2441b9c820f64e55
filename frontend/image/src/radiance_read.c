// Nothing says where a row starts but the end of the one before. So one thread walks the file,
// checking it and noting the starts, and then all cores decode.
#include "radiance.h"

static cleave_status decode_rows(const cleave_piece *piece) {
    size_t width = *(const size_t *)piece->args[0];
    const uint8_t *file = piece->args[1];
    const size_t *starts = piece->args[2];
    for (size_t y = piece->begin; y < piece->end; y++) {
        clv_bytes row = {file + starts[y], file + starts[y + 1]};
        clv_radiance_decode_row(row, width, piece->args[3],
                                cleave_piece_row(piece, 4, (ptrdiff_t)y));
    }
    return CLEAVE_OK;
}

// Fills `starts` with the offset of each row, and of the end of the last.
static cleave_status find_rows(clv_call *call, const clv_input *input, clv_bytes rows,
                               const clv_radiance_header *header, cleave_buffer *starts) {
    void *memory;
    cleave_status status = cleave_buffer_acquire(starts, CLEAVE_ALL, CLEAVE_WRITE, &memory);
    if (status) {
        return clv_check(call, status);
    }
    size_t *offsets = memory;
    offsets[0] = (size_t)(rows.at - input->bytes.at);
    clv_row_fault fault = CLV_ROW_SOUND;
    size_t row = 0;
    while (row < header->height && !fault) {
        fault = clv_radiance_skip_row(&rows, header->width);
        offsets[++row] = (size_t)(rows.at - input->bytes.at);
    }
    cleave_buffer_release(starts, CLEAVE_ALL);
    if (fault) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "%s in row %zu of %zu",
                        fault == CLV_ROW_TRUNCATED ? "truncated" : "damaged", row, header->height);
    }
    return CLEAVE_OK;
}

static cleave_status decode(clv_call *call, const clv_input *input,
                            const clv_radiance_header *header, cleave_buffer *starts,
                            cleave_image *image) {
    static const cleave_kernel kernel = {.name = "image_decode_radiance", .host = decode_rows};
    cleave_status status =
        cleave_image_create(call->runtime, header->width, header->height, CLEAVE_RGBE, image);
    if (status) {
        return clv_check(call, status);
    }
    memcpy(image->to_rgb, header->to_rgb, sizeof image->to_rgb);
    cleave_task_desc task = {
        .kernel = &kernel,
        .count = header->height,
        .args = {cleave_value(header->width), cleave_in(input->buffer), cleave_in(starts),
                 cleave_scratch(clv_radiance_scratch_size(header->width)),
                 cleave_out_slice(image->pixels, CLV_RGBE_SIZE * header->width)}};
    return clv_check(call, cleave_run(call->runtime, &task));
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
    cleave_buffer *starts = NULL;
    size_t starts_size = (header.height + 1) * sizeof(size_t);
    status = clv_check(call, cleave_buffer_create(call->runtime, starts_size, &starts));
    status = status ? status : find_rows(call, input, rows, &header, starts);
    status = status ? status : decode(call, input, &header, starts, &stored->image);
    cleave_buffer_destroy(starts);
    return status;
}
