#include "fixture.h"

ImageSuite(radiance);

#define PLAIN_HEADER "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n"

typedef enum encoding { PLANAR, FLAT, OLD_RUNS, MIXED } encoding;

// Runs of all lengths, in single channels and in whole pixels. Green is at least 128, so that no
// pixel looks like a marker.
static picture streaky_picture(size_t width, size_t height) {
    picture result = noise_picture(width, height, CLEAVE_RGBE);
    uint8_t *bytes = result.pixels.data;
    for (size_t i = 0; i < width * height;) {
        size_t steady_channels = random_below(3) == 0 ? 15 : random_below(16);
        for (size_t n = 1 + random_below(random_below(8) ? 6 : 600); n && i < width * height; n--) {
            bytes[4 * i + 1] |= 128;
            for (size_t channel = 0; channel < 4 && i > 0; channel++) {
                if (steady_channels >> channel & 1) {
                    bytes[4 * i + channel] = bytes[4 * (i - 1) + channel];
                }
            }
            i++;
        }
    }
    return result;
}

// How many of the `left` pixels from `first` on agree with it in their first `size` bytes.
static size_t run_length(const uint8_t *first, size_t left, size_t size) {
    size_t length = 1;
    while (length < left && memcmp(first + 4 * length, first, size) == 0) {
        length++;
    }
    return length;
}

static void put_plane(blob *file, const uint8_t *plane, size_t width) {
    for (size_t x = 0, count; x < width; x += count) {
        size_t left = width - x;
        count = run_length(plane + 4 * x, left < 127 ? left : 127, 1);
        bool run = count > 2 || random_below(8) == 0;
        if (!run) {
            count = random_below(4) ? 1 + random_below(40) : 128;
            count = count < left ? count : left;
        }
        put_be(file, run ? 128 + count : count, 1);
        for (size_t i = 0; i < (run ? 1 : count); i++) {
            put(file, plane + 4 * (x + i), 1);
        }
    }
}

static void put_row(blob *file, const uint8_t *row, size_t width, encoding how) {
    if (how == PLANAR && width >= 8 && width < 32768) {
        put_be(file, 0x02020000 | width, 4);
        for (size_t channel = 0; channel < 4; channel++) {
            put_plane(file, row + channel, width);
        }
        return;
    }
    for (size_t x = 0, count; x < width; x += count) {
        count = how == OLD_RUNS ? run_length(row + 4 * x, width - x, 4) : 1;
        put(file, row + 4 * x, 4);
        for (size_t repeats = count - 1; repeats > 0; repeats >>= 8) {
            put_be(file, 0x01010100 | (repeats & 255), 4);
        }
    }
}

static blob with_rows(blob file, picture source, encoding how) {
    for (size_t y = 0; y < source.height; y++) {
        put_row(&file, pixel_at(source, 0, y), source.width,
                how == MIXED ? (encoding)random_below(MIXED) : how);
    }
    return file;
}

static blob header(const char *lines, size_t width, size_t height) {
    blob file = {0};
    put_text(&file, "%s\n-Y %zu +X %zu\n", lines, height, width);
    return file;
}

static blob encode(const char *lines, picture source, encoding how) {
    return with_rows(header(lines, source.width, source.height), source, how);
}

Test(radiance, reads_every_encoding_at_the_widths_where_they_change) {
    const size_t widths[] = {1, 7, 8, 127, 128, 129, 32767, 32768};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        picture source = streaky_picture(widths[i], 4);
        for (encoding how = PLANAR; how <= MIXED; how++) {
            assert_same_picture(read_blob(encode(PLAIN_HEADER, source, how)), source);
        }
    }
}

Test(radiance, reads_random_pictures_on_any_number_of_workers) {
    for (unsigned threads = 1; threads <= 8; threads *= 2) {
        restart_runtime(&(cleave_runtime_desc){.devices = "host", .threads = threads});
        for (int round = 0; round < 8; round++) {
            picture source = streaky_picture(1 + random_below(500), 1 + random_below(300));
            assert_same_picture(read_blob(encode(PLAIN_HEADER, source, MIXED)), source);
        }
    }
}

Test(radiance, a_large_picture_is_decoded_in_groups_of_rows) {
    picture source = streaky_picture(1501, 1501);
    assert_same_picture(read_blob(encode(PLAIN_HEADER, source, MIXED)), source);
}

Test(radiance, old_runs_chain_into_long_ones) {
    picture black = noise_picture(65537, 2, CLEAVE_RGBE);
    memset(black.pixels.data, 0, black.pixels.size);
    blob file = encode(PLAIN_HEADER, black, OLD_RUNS);
    cr_assert_lt(file.size, 100);
    assert_same_picture(read_blob(file), black);
}

Test(radiance, turns_all_eight_orientations_upright) {
    const char *axes[][2] = {{"-Y", "+X"}, {"-Y", "-X"}, {"+Y", "-X"}, {"+Y", "+X"},
                             {"+X", "-Y"}, {"-X", "-Y"}, {"-X", "+Y"}, {"+X", "+Y"}};
    picture stored = streaky_picture(75, 41);
    for (unsigned i = 0; i < COUNT_OF(axes); i++) {
        blob file = {0};
        put_text(&file, "#?RADIANCE\nCOLORCORR=2 1 1\n\n%s 41 %s 75\n", axes[i][0], axes[i][1]);
        picture actual = read_blob(with_rows(file, stored, PLANAR));
        assert_same_picture(actual, turned(stored, i + 1));
        cr_assert_eq(actual.to_rgb[0], 0.5F);
    }
}

Test(radiance, accepts_the_headers_that_programs_write) {
    blob long_line = {0};
    put_text(&long_line, "pcomb %3000s\n" PLAIN_HEADER, "-");
    put_be(&long_line, 0, 1);
    const char *headers[] = {
        "#?RGBE\nFORMAT=32-bit_rle_rgbe\n",
        "#?RADIANCE\n" PLAIN_HEADER,
        "VIEW= -vtv\n" PLAIN_HEADER,
        "FORMAT=32-bit_rle_rgbe\n",
        "#?RADIANCE\n",
        "pvalue -r\n",
        "",
        PLAIN_HEADER "EXPOSURE=0\nEXPOSURE=   4\nGAMMA=1\nPRIMARIES=0 0 0 0 0 0 0 0\n",
        PLAIN_HEADER "# caf\xc3\xa9\n\tCOLORCORR=2 1 1\n\tFORMAT=ascii\n",
        PLAIN_HEADER "COLORCORR= 0 0 0\n",
        (const char *)long_line.data,
    };
    picture source = streaky_picture(20, 3);
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        picture actual = read_blob(encode(headers[i], source, PLANAR));
        assert_same_picture(actual, source);
        cr_assert_arr_eq(actual.to_rgb, source.to_rgb, sizeof source.to_rgb);
    }
}

Test(radiance, accepts_crlf_padding_and_trailing_bytes) {
    picture source = streaky_picture(20, 3);
    blob file = {0};
    put_text(&file, "#?RADIANCE\r\nFORMAT=32-bit_rle_rgbe\r\n\r\n-Y      3 +X     20 \r\n");
    file = with_rows(file, source, PLANAR);
    put_text(&file, "padding");
    assert_same_picture(read_blob(file), source);
}

Test(radiance, colour_corrections_multiply_and_leave_the_pixels_alone) {
    picture source = streaky_picture(9, 2);
    picture actual = read_blob(
        encode(PLAIN_HEADER "COLORCORR= 2 .5 1e1\nCOLORCORR=+2.0 1 2.5E-2\n", source, PLANAR));
    assert_same_picture(actual, source);
    const float expected[9] = {0.25F, 0, 0, 0, 2, 0, 0, 0, 4};
    cr_assert_arr_eq(actual.to_rgb, expected, sizeof expected);
}

Test(radiance, xyze_takes_corrected_d65_to_white) {
    const char *lines = "#?RADIANCE\nCOLORCORR=2 1 4\nFORMAT=32-bit_rle_xyze\n";
    picture actual = read_blob(encode(lines, streaky_picture(9, 2), FLAT));
    for (const float *row = actual.to_rgb; row < actual.to_rgb + 9; row += 3) {
        cr_assert_float_eq(row[0] * 0.95047 * 2 + row[1] + row[2] * 1.08883 * 4, 1, 1e-4);
    }
}

Test(radiance, refuses_bad_headers) {
    picture source = streaky_picture(9, 2);
    assert_refused(encode("#?RADIANCE\nFORMAT=ascii\n", source, FLAT), "FORMAT");
    assert_refused(encode(PLAIN_HEADER "COLORCORR=1,5 1 1\n", source, FLAT), "COLORCORR");
    assert_refused(encode(PLAIN_HEADER "COLORCORR=1 -1 1\n", source, FLAT), "COLORCORR");
    const char *resolutions[] = {"-Y 2 +Y 9", "Y 2 X 9", "-Y 2", "-Y -2 +X 9", "-Y 2 +X 9x", ""};
    for (size_t i = 0; i < COUNT_OF(resolutions); i++) {
        blob file = {0};
        put_text(&file, PLAIN_HEADER "\n%s\n", resolutions[i]);
        assert_refused(with_rows(file, source, FLAT), "resolution");
    }
}

Test(radiance, refuses_sizes_that_cannot_be) {
    assert_refused(header(PLAIN_HEADER, 0, 5), "no pixels");
    assert_refused(header(PLAIN_HEADER, 32769, 32768), "limit");
    assert_refused(header(PLAIN_HEADER, SIZE_MAX, SIZE_MAX), "limit");
    assert_refused(header(PLAIN_HEADER, 1, CLEAVE_MAX_PIXELS), "too short");
}

Test(radiance, refuses_damaged_rows) {
    const uint32_t rows[][6] = {
        {0x02020009, 0x88018801, 0x88018801},             // another width
        {0x02020008, 0x00880188, 0x01880188, 0x01000000}, // an empty packet
        {0x02020008, 0x88018801, 0x88018901},             // a run past the end
        {0x01010108},                                     // nothing to repeat
        {0x80808080, 0x01010108},                         // a repeat past the end
        {0x80808080, 0x01010100, 0x01010100, 0x01010100, 0x01010100, 0x01010100},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        blob file = header(PLAIN_HEADER, 8, 1);
        for (size_t word = 0; word < COUNT_OF(rows[i]); word++) {
            put_be(&file, rows[i][word], 4);
        }
        assert_refused(file, "damaged in row 1 of 1");
    }
}

Test(radiance, refuses_every_cut) {
    for (encoding how = PLANAR; how < MIXED; how++) {
        assert_every_cut_refused(encode(PLAIN_HEADER, streaky_picture(17, 3), how));
    }
}

Test(radiance, survives_damage) {
    assert_survives_damage(encode(PLAIN_HEADER, streaky_picture(40, 9), MIXED), NULL);
}
