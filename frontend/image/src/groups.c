#include "groups.h"

// The cores meet at the end of each group, which a small one would not pay for.
enum { MAX_GROUPS = 8, MIN_GROUP_SIZE = 4 << 20 };

typedef struct group {
    const clv_decoder *decoder;
    size_t first; // row
} group;

static cleave_status decode_rows(const cleave_piece *piece) {
    const group *rows = piece->args[0];
    for (size_t i = piece->begin; i < piece->end; i++) {
        rows->decoder->decode_row(rows->decoder->layout, piece->args[1], rows->first + i,
                                  piece->args[2], cleave_piece_row(piece, 3, (ptrdiff_t)i));
    }
    return CLEAVE_OK;
}

cleave_status clv_decode_groups(clv_call *call, const clv_input *input, const clv_decoder *decoder,
                                const cleave_image *image) {
    size_t row_size = image->width * cleave_pixel_size(image->format);
    size_t groups = clv_least(clv_parts(row_size * image->height, MIN_GROUP_SIZE), MAX_GROUPS);
    size_t step = clv_parts(image->height, groups);
    size_t scratch_size = decoder->scratch_size ? decoder->scratch_size : 1;
    cleave_status status = CLEAVE_OK;
    for (group rows = {decoder, 0}; rows.first < image->height && !status; rows.first += step) {
        cleave_slice slice = {
            .offset = rows.first * row_size, .stride = row_size, .length = row_size};
        cleave_task_desc task = {
            .kernel = &(cleave_kernel){.name = decoder->name, .host = decode_rows},
            .count = clv_least(step, image->height - rows.first),
            .args = {cleave_value(rows), cleave_in(input->buffer), cleave_scratch(scratch_size),
                     cleave_sliced(image->pixels, CLEAVE_WRITE, slice)}};
        cleave_range spent = decoder->spent(decoder->layout, rows.first + task.count);
        status = clv_check(call, cleave_run(call->runtime, &task));
        status = status ? status : clv_input_discard(call, input, spent);
        status = status ? status : clv_call_poll(call);
    }
    return status;
}
