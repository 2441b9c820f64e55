#include "fixture.h"

ImageSuite(pnm);

static picture counts_picture(size_t width, size_t height) {
    picture result = {.width = width, .height = height, .format = CLEAVE_COUNTS};
    for (size_t i = 0; i < width * height; i++) {
        put(&result.pixels, &(uint32_t){(uint32_t)(i % 65536)}, sizeof(uint32_t));
    }
    return result;
}

Test(pnm, ppm_is_a_header_and_the_pixels) {
    picture source = noise_picture(701, 400, CLEAVE_RGB8);
    blob expected = {0};
    put_text(&expected, "P6\n701 400\n255\n");
    put(&expected, source.pixels.data, source.pixels.size);
    cr_assert_eq(write_picture("out.ppm", source), CLEAVE_OK);
    assert_same_bytes(load("out.ppm"), expected);
}

Test(pnm, pgm_holds_big_endian_counts) {
    picture source = counts_picture(701, 400);
    blob expected = {0};
    put_text(&expected, "P5\n701 400\n65535\n");
    for (size_t i = 0; i < source.width * source.height; i++) {
        put_be(&expected, i % 65536, 2);
    }
    cr_assert_eq(write_picture("out.pgm", source), CLEAVE_OK);
    assert_same_bytes(load("out.pgm"), expected);
}

Test(pnm, pgm_refuses_a_count_that_does_not_fit) {
    picture source = counts_picture(701, 400);
    memcpy(source.pixels.data + source.pixels.size - 4, &(uint32_t){65536}, 4);
    assert_failed(write_picture("out.pgm", source), CLEAVE_INVALID, "out.pgm", "65535");
    cr_assert_eq(count_files("."), 0);
}
