#include "fixture.h"

ImageSuite(pfm);

// Grey files take the red channel.
static blob encode(const char *header, picture source, size_t channels, bool big_endian) {
    blob file = {0};
    put_text(&file, "%s", header);
    for (size_t y = source.height; y-- > 0;) {
        for (size_t i = 0; i < source.width * channels; i++) {
            uint32_t bits;
            memcpy(&bits, pixel_at(source, i / channels, y) + 4 * (i % channels), sizeof bits);
            put_be(&file, big_endian ? bits : __builtin_bswap32(bits), 4);
        }
    }
    return file;
}

// Random bits include NaNs, negatives and subnormals, which must all come through unchanged.
Test(pfm, reads_either_byte_order) {
    picture source = noise_picture(301, 203, CLEAVE_RGB_FLOAT);
    assert_same_picture(read_blob(encode("PF\n301 203\n-1.0\n", source, 3, false)), source);
    assert_same_picture(read_blob(encode("PF\n301 203\n1.0\n", source, 3, true)), source);
}

Test(pfm, spreads_grey_over_three_channels) {
    picture source = noise_picture(13, 5, CLEAVE_RGB_FLOAT);
    for (size_t i = 0; i < source.pixels.size; i++) {
        source.pixels.data[i] = source.pixels.data[i - i % 12 + i % 4];
    }
    assert_same_picture(read_blob(encode("Pf\n13 5\n-1\n", source, 1, false)), source);
    assert_same_picture(read_blob(encode("Pf\n13 5\n1\n", source, 1, true)), source);
}

Test(pfm, accepts_the_headers_that_programs_write) {
    const char *headers[] = {"PF\r\n3 2\r\n-1.0\r\n", "PF\n3\n2\n-4.000000\n", "PF 3 2 -1 ",
                             "PF\n3 2\n-1.0e+00 \n"};
    picture source = noise_picture(3, 2, CLEAVE_RGB_FLOAT);
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        assert_same_picture(read_blob(encode(headers[i], source, 3, false)), source);
    }
}

Test(pfm, pixels_may_look_like_white_space) {
    picture source = noise_picture(3, 2, CLEAVE_RGB_FLOAT);
    memset(source.pixels.data, '\n', source.pixels.size);
    assert_same_picture(read_blob(encode("PF\n3 2\n-1\n", source, 3, false)), source);
    assert_same_picture(read_blob(encode("PF\r\n3 2\r\n-1\r\n", source, 3, false)), source);
}

Test(pfm, refuses_bad_headers) {
    const char *cases[][2] = {
        {"PF\n3 2\n0\n", "damaged"},
        {"PF\n3 2\n-1,0\n", "damaged"},
        {"PF\n3 -2\n-1\n", "damaged"},
        {"PF\n0 2\n-1\n", "no pixels"},
        {"PF\n99999 99999\n-1\n", "limit"},
        {"PF\n18446744073709551619 2\n-1\n", "limit"},
        {"PF\n32768 32768\n-1\n", "too short"},
    };
    picture source = noise_picture(3, 2, CLEAVE_RGB_FLOAT);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(encode(cases[i][0], source, 3, false), cases[i][1]);
    }
}

Test(pfm, refuses_every_cut) {
    picture source = noise_picture(4, 3, CLEAVE_RGB_FLOAT);
    assert_every_cut_refused(encode("PF\n4 3\n-1.0\n", source, 3, false));
    assert_every_cut_refused(encode("Pf\r\n4 3\r\n1.0\r\n", source, 1, true));
}

Test(pfm, survives_damage) {
    picture source = noise_picture(2, 2, CLEAVE_RGB_FLOAT);
    assert_survives_damage(encode("PF\n2 2\n-1.0\n", source, 3, false), NULL);
}

Test(pfm, a_large_picture_is_decoded_in_groups_of_rows) {
    picture source = noise_picture(901, 901, CLEAVE_RGB_FLOAT);
    blob file = {0};
    put_text(&file, "PF\n901 901\n-1\n");
    for (size_t y = source.height; y-- > 0;) {
        put(&file, pixel_at(source, 0, y), source.width * sizeof(float[3]));
    }
    assert_same_picture(read_blob(file), source);
}
