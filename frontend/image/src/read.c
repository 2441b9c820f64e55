#include "png.h"
#include "readers.h"
#include "text.h"

#include <cleave/image.h>

#include <stdlib.h>

static bool looks_like_pfm(clv_bytes head) {
    return (clv_take(&head, "PF") || clv_take(&head, "Pf")) && clv_left(head) > 0 &&
           clv_is_space(*head.at);
}

static cleave_status choose_reader(clv_call *call, clv_bytes head, clv_reader **reader) {
    if (clv_starts_with(head, CLV_PNG_SIGNATURE)) {
        *reader = clv_read_png;
    } else if (clv_starts_with(head, "\xff\xd8\xff")) {
        *reader = clv_read_jpeg;
    } else if (clv_starts_with(head, "\x76\x2f\x31\x01")) {
        *reader = clv_read_exr;
    } else if (looks_like_pfm(head)) {
        *reader = clv_read_pfm;
    } else if (clv_looks_like_radiance(head)) {
        *reader = clv_read_radiance;
    } else if (clv_left(head) == 0) {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "the file is empty");
    } else {
        return CLV_FAIL(call, CLEAVE_BAD_FILE, "not a Radiance, PFM, OpenEXR, PNG or JPEG picture");
    }
    return CLEAVE_OK;
}

cleave_status clv_read_stored(clv_call *call, clv_purpose purpose, clv_stored *stored) {
    *stored = (clv_stored){.purpose = purpose};
    clv_input input;
    clv_reader *reader = NULL;
    cleave_status status = clv_input_open(call, &input);
    status = status ? status : choose_reader(call, input.bytes, &reader);
    if (!status && purpose == CLV_FOR_BITMAP && reader != clv_read_png && reader != clv_read_jpeg) {
        status = CLV_FAIL(call, CLEAVE_BAD_FILE,
                          "an HDR picture does not fit a bitmap; use cleave_hdr_read");
    }
    status = status ? status : clv_input_load(call, &input);
    status = status ? status : reader(call, &input, stored);
    clv_input_close(&input);
    return status;
}

void clv_stored_free(clv_stored *stored) {
    cleave_buffer_destroy(stored->image.pixels);
    free(stored->borrowed);
}

cleave_status clv_take_upright(clv_call *call, clv_stored *stored, cleave_image *image) {
    clv_orientation way = stored->orientation;
    if (stored->borrowed || way.by_columns || way.right_to_left || way.bottom_to_top) {
        return clv_copy_upright(call, &stored->image, way, image);
    }
    *image = stored->image;
    stored->image.pixels = NULL;
    return CLEAVE_OK;
}

static cleave_status read_upright(clv_call *call, cleave_image *image) {
    clv_stored stored;
    cleave_status status = clv_read_stored(call, CLV_FOR_IMAGE, &stored);
    status = status ? status : clv_take_upright(call, &stored, image);
    clv_stored_free(&stored);
    return status;
}

cleave_status cleave_image_read(cleave_runtime *runtime, const char *path, cleave_image *image) {
    clv_call call;
    cleave_status status = clv_call_begin(&call, runtime, path);
    if (!image) {
        return clv_call_conclude(&call, CLV_FAIL(&call, CLEAVE_INVALID, "image is null"));
    }
    *image = (cleave_image){0};
    status = status ? status : read_upright(&call, image);
    status = status ? status : clv_call_commit(&call);
    if (status) {
        cleave_buffer_destroy(image->pixels);
        *image = (cleave_image){0};
    }
    return clv_call_conclude(&call, status);
}
