// What an OpenEXR file says that it holds, and whether it can.
#include "exr.h"
#include "primaries.h"

#define MAX_BAND_PIXELS ((size_t)1 << 27) // the library's offsets within one are ints

static int64_t read_bytes(exr_const_context_t context, void *user, void *to, uint64_t size,
                          uint64_t offset, exr_stream_error_func_ptr_t fail) {
    (void)context;
    (void)fail;
    const clv_bytes *file = user;
    if (offset >= clv_left(*file)) {
        return 0;
    }
    size_t left = clv_left(*file) - (size_t)offset, count = size < left ? (size_t)size : left;
    memcpy(to, file->at + offset, count);
    return (int64_t)count;
}

static int64_t count_bytes(exr_const_context_t context, void *user) {
    (void)context;
    return (int64_t)clv_left(*(const clv_bytes *)user);
}

// In place of the library's handler, which prints.
static void keep_quiet(exr_const_context_t context, exr_result_t code, const char *message) {
    (void)context;
    (void)code;
    (void)message;
}

static cleave_status fail_in_header(clv_call *call) {
    return CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated or damaged in the OpenEXR header");
}

static cleave_status read_layout(clv_call *call, clv_exr *exr) {
    const clv_exr_library *lib = &exr->library;
    exr_storage_t storage;
    exr_attr_box2i_t window;
    if (lib->exr_get_storage(exr->context, 0, &storage) ||
        lib->exr_get_data_window(exr->context, 0, &window)) {
        return fail_in_header(call);
    }
    if (storage != EXR_STORAGE_SCANLINE && storage != EXR_STORAGE_TILED) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "deep OpenEXR is not supported; flatten it");
    }
    exr->is_tiled = storage == EXR_STORAGE_TILED;
    exr->left = window.min.x;
    exr->top = window.min.y;
    exr->width = (size_t)window.max.x - (size_t)window.min.x + 1;
    exr->height = (size_t)window.max.y - (size_t)window.min.y + 1;
    cleave_status status = clv_check_dimensions(call, exr->width, exr->height);
    if (status) {
        return status;
    }
    int32_t across = (int32_t)exr->width, down = 0;
    if ((exr->is_tiled ? lib->exr_get_tile_sizes(exr->context, 0, 0, 0, &across, &down)
                       : lib->exr_get_scanlines_per_chunk(exr->context, 0, &down)) ||
        across <= 0 || down <= 0) {
        return fail_in_header(call);
    }
    exr->chunk_width = (size_t)across;
    exr->chunk_height = clv_least((size_t)down, exr->height);
    if (exr->width * exr->chunk_height > MAX_BAND_PIXELS) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE,
                        "%zux%zu pixels in one row of chunks is more than the limit of %zu",
                        exr->width, exr->chunk_height, MAX_BAND_PIXELS);
    }
    return CLEAVE_OK;
}

static bool is_chroma(const char *channel) {
    return strcmp(channel, "RY") == 0 || strcmp(channel, "BY") == 0;
}

// Says why a channel would spoil the picture, or null. The RGBA interface narrows to
// halves, and prefers luminance to colour.
static const char *flaw_in(const clv_exr *exr, const exr_attr_chlist_entry_t *channel,
                           bool has_colour, bool is_dwa) {
    const char *name = channel->name.str;
    const bool is_luminance = clv_exr_place_of(name, true) >= 0;
    if (has_colour && (is_luminance || is_chroma(name))) {
        return is_dwa ? "beside R, G and B in a DWA file" : NULL;
    }
    if (!is_luminance && !is_chroma(name) && clv_exr_place_of(name, false) < 0) {
        // Version 3.1 of the core miscounts the rows of such chunks.
        const bool straddles = exr->chunk_height > 1 && exr->chunk_height < exr->height &&
                               exr->chunk_height % (size_t)channel->y_sampling != 0;
        return straddles && !exr->needs_rgba ? "with its sampling and this compression" : NULL;
    }
    const int32_t sampling = is_chroma(name) ? 2 : 1;
    if (channel->x_sampling != sampling || channel->y_sampling != sampling) {
        return is_chroma(name) ? "unless it is subsampled 2x2" : "when it is subsampled";
    }
    const bool fits_half =
        channel->pixel_type == EXR_PIXEL_HALF || (is_dwa && channel->pixel_type == EXR_PIXEL_FLOAT);
    return !exr->needs_rgba || fits_half ? NULL
           : is_dwa                      ? "as integers in a DWA file"
                                         : "unless luminance and chroma are halves";
}

static cleave_status read_channels(clv_call *call, clv_exr *exr, bool is_dwa) {
    const exr_attr_chlist_t *list;
    if (exr->library.exr_get_channels(exr->context, 0, &list)) {
        return fail_in_header(call);
    }
    bool has_colour = false, has_luminance = false, has_chroma = false;
    for (int i = 0; i < list->num_channels; i++) {
        const char *name = list->entries[i].name.str;
        has_colour |= clv_exr_place_of(name, false) >= 0;
        has_luminance |= clv_exr_place_of(name, true) >= 0;
        has_chroma |= is_chroma(name);
    }
    if (!has_colour && !has_luminance) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE,
                        "no channel is named R, G, B or Y; layers and data are not supported");
    }
    exr->needs_rgba = is_dwa || (has_chroma && !has_colour);
    exr->is_grey = !has_colour && !has_chroma;
    for (int i = 0; i < list->num_channels; i++) {
        const char *flaw = flaw_in(exr, &list->entries[i], has_colour, is_dwa);
        if (flaw) {
            return CLV_FAIL(call, CLEAVE_BAD_FILE,
                            "the channel %s is not supported %s; save it as RGB with ZIP or PIZ",
                            list->entries[i].name.str, flaw);
        }
    }
    return CLEAVE_OK;
}

static cleave_status read_primaries(clv_call *call, clv_exr *exr) {
    exr_attr_chromaticities_t c;
    if (exr->is_grey ||
        exr->library.exr_attr_get_chromaticities(exr->context, 0, "chromaticities", &c)) {
        return CLEAVE_OK;
    }
    const clv_primaries primaries = {
        {{c.red_x, c.red_y}, {c.green_x, c.green_y}, {c.blue_x, c.blue_y}, {c.white_x, c.white_y}}};
    exr->has_matrix = !clv_primaries_are_srgb(&primaries);
    return clv_primaries_to_rgb(&primaries, exr->to_rgb)
               ? CLEAVE_OK
               : CLV_FAIL(call, CLEAVE_BAD_FILE, "damaged: the chromaticities span no colours");
}

// The most bytes that one stored byte can become.
static uint64_t greatest_ratio(exr_compression_t compression) {
    enum { DEFLATE = 1032 };
    switch (compression) {
    case EXR_COMPRESSION_NONE:
        return 1;
    case EXR_COMPRESSION_B44:
    case EXR_COMPRESSION_B44A:
        return 11;
    case EXR_COMPRESSION_RLE:
        return 64;
    case EXR_COMPRESSION_ZIPS:
    case EXR_COMPRESSION_ZIP:
    case EXR_COMPRESSION_PIZ:
        return DEFLATE;
    case EXR_COMPRESSION_PXR24:
        return DEFLATE * 4 / 3;
    default:
        return (uint64_t)DEFLATE * 128; // DWA: one half, deflated, for a block of 64 floats
    }
}

exr_result_t clv_exr_find_chunk(const clv_exr *exr, size_t x, size_t y, exr_chunk_info_t *chunk) {
    const clv_exr_library *lib = &exr->library;
    exr_result_t result =
        exr->is_tiled
            ? lib->exr_read_tile_chunk_info(exr->context, 0, (int)(x / exr->chunk_width),
                                            (int)(y / exr->chunk_height), 0, 0, chunk)
            : lib->exr_read_scanline_chunk_info(exr->context, 0, exr->top + (int)y, chunk);
    // The decoder is given addresses for this much and no more.
    bool fits = !result && chunk->packed_size > 0 &&
                (size_t)chunk->width == clv_least(exr->chunk_width, exr->width - x) &&
                (size_t)chunk->height == clv_least(exr->chunk_height, exr->height - y);
    return result || fits ? result : EXR_ERR_BAD_CHUNK_LEADER;
}

// It is the end of a file that has several levels.
static bool has_coarsest_tile(const clv_exr *exr) {
    const clv_exr_library *lib = &exr->library;
    int32_t across, down;
    exr_chunk_info_t chunk;
    return !lib->exr_get_tile_levels(exr->context, 0, &across, &down) &&
           !lib->exr_read_tile_chunk_info(exr->context, 0, 0, 0, across - 1, down - 1, &chunk);
}

static cleave_status check_chunks(clv_call *call, const clv_exr *exr, uint64_t ratio) {
    const uint64_t size = clv_left(exr->bytes);
    int32_t count; // the table of their offsets is allocated at the first look
    if (exr->library.exr_get_chunk_count(exr->context, 0, &count) ||
        (uint64_t)count > size / sizeof(uint64_t)) {
        return clv_fail_too_short(call, exr->width, exr->height);
    }
    uint64_t room = size * ratio;
    for (size_t y = 0; y < exr->height; y += exr->chunk_height) {
        for (size_t x = 0; x < exr->width; x += exr->chunk_width) {
            exr_chunk_info_t chunk;
            if (clv_exr_find_chunk(exr, x, y, &chunk)) {
                return CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated or damaged in row %zu of %zu",
                                y + 1, exr->height);
            }
            if (chunk.unpacked_size > room || chunk.unpacked_size > chunk.packed_size * ratio) {
                return clv_fail_too_short(call, exr->width, exr->height);
            }
            room -= chunk.unpacked_size;
        }
    }
    return !exr->is_tiled || has_coarsest_tile(exr)
               ? CLEAVE_OK
               : CLV_FAIL(call, CLEAVE_BAD_FILE, "truncated or damaged in the coarser levels");
}

cleave_status clv_exr_open(clv_call *call, clv_exr *exr) {
    exr_context_initializer_t stream = EXR_DEFAULT_CONTEXT_INITIALIZER;
    stream.user_data = &exr->bytes;
    stream.read_fn = read_bytes;
    stream.size_fn = count_bytes;
    stream.error_handler_fn = keep_quiet;
    exr_compression_t compression;
    if (exr->library.exr_start_read(&exr->context, call->path, &stream) ||
        exr->library.exr_get_compression(exr->context, 0, &compression)) {
        return fail_in_header(call);
    }
    const bool is_dwa = compression == EXR_COMPRESSION_DWAA || compression == EXR_COMPRESSION_DWAB;
    cleave_status status = read_layout(call, exr);
    status = status ? status : read_channels(call, exr, is_dwa);
    status = status ? status : read_primaries(call, exr);
    return status ? status : check_chunks(call, exr, greatest_ratio(compression));
}
