#include "fixture.h"

#include <stdlib.h>
#include <turbojpeg.h>

ImageSuite(jpeg);

static blob encode(picture source, int subsampling, int flags) {
    tjhandle compressor = tjInitCompress();
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    cr_assert_eq(tjCompress2(compressor, source.pixels.data, (int)source.width, 0,
                             (int)source.height, TJPF_RGB, &bytes, &size, subsampling, 95, flags),
                 0);
    blob file = {0};
    put(&file, bytes, size);
    tjFree(bytes);
    tjDestroy(compressor);
    return file;
}

static blob with_app1(blob file, const char *kind, size_t kind_size, blob data) {
    blob result = {0};
    put_be(&result, 0xffd8ffe1, 4);
    put_be(&result, 2 + kind_size + data.size, 2);
    put(&result, kind, kind_size);
    put(&result, data.data, data.size);
    put(&result, file.data + 2, file.size - 2);
    return result;
}

static uint8_t *find_marker(blob file, uint8_t marker) {
    uint8_t *found = memmem(file.data, file.size, (uint8_t[]){0xff, marker}, 2);
    cr_assert_not_null(found);
    return found;
}

static void assert_close(picture actual, picture expected) {
    cr_assert(actual.width == expected.width && actual.height == expected.height);
    cr_assert_eq(actual.format, CLEAVE_RGB8);
    int worst = 0;
    for (size_t i = 0; i < expected.pixels.size; i++) {
        int error = abs(actual.pixels.data[i] - expected.pixels.data[i]);
        worst = error > worst ? error : worst;
    }
    cr_assert_leq(worst, 8, "off by %d", worst);
}

Test(jpeg, reads_baseline_progressive_and_subsampled) {
    picture source = smooth_picture(131, 97);
    assert_close(read_blob(encode(source, TJSAMP_444, 0)), source);
    assert_close(read_blob(encode(source, TJSAMP_420, 0)), source);
    assert_close(read_blob(encode(source, TJSAMP_422, TJFLAG_PROGRESSIVE)), source);
}

Test(jpeg, reads_grey) {
    picture source = smooth_picture(131, 97);
    for (size_t i = 0; i < source.pixels.size; i++) {
        source.pixels.data[i] = source.pixels.data[i - i % 3];
    }
    assert_close(read_blob(encode(source, TJSAMP_GRAY, 0)), source);
}

Test(jpeg, turns_as_exif_says) {
    blob file = encode(smooth_picture(45, 34), TJSAMP_420, 0);
    picture stored = read_blob(file);
    for (unsigned orientation = 1; orientation <= 8; orientation++) {
        blob tagged = with_app1(file, "Exif\0", 6, exif_block(orientation, orientation % 2 == 0));
        tagged = with_app1(tagged, "XMP", 4, noise(20));
        assert_same_picture(read_blob(tagged), turned(stored, orientation));
    }
}

Test(jpeg, ignores_what_follows_the_end) {
    picture source = smooth_picture(131, 97);
    blob file = encode(source, TJSAMP_444, 0);
    put(&file, noise(500).data, 500);
    assert_close(read_blob(file), source);
}

// The thumbnail has an end marker of its own, which must not pass for the file's.
Test(jpeg, refuses_every_cut) {
    picture source = smooth_picture(24, 17);
    blob thumbnail = encode(smooth_picture(1, 1), TJSAMP_GRAY, 0);
    assert_every_cut_refused(with_app1(encode(source, TJSAMP_420, 0), "Exif\0", 6, thumbnail));
    assert_every_cut_refused(encode(source, TJSAMP_444, TJFLAG_PROGRESSIVE));
}

Test(jpeg, refuses_frames_that_cannot_be_decoded) {
    blob file = encode(smooth_picture(24, 17), TJSAMP_420, 0);
    uint8_t *frame = find_marker(file, 0xc0);
    frame[5] = frame[7] = 0x20; // the high bytes of height and width
    assert_refused(file, "too short");
    frame[5] = frame[7] = 0xff;
    assert_refused(file, "limit");
    frame[1] = 0xc9;
    assert_refused(file, "arithmetic");
}

Test(jpeg, refuses_an_oversized_huffman_table) {
    blob file = encode(smooth_picture(24, 17), TJSAMP_420, 0);
    memset(find_marker(file, 0xc4) + 5, 200, 16);
    assert_refused(file, "Huffman");
}

Test(jpeg, survives_damage) {
    assert_survives_damage(encode(smooth_picture(40, 30), TJSAMP_420, 0), NULL);
    assert_survives_damage(encode(smooth_picture(40, 30), TJSAMP_420, TJFLAG_PROGRESSIVE), NULL);
}

Test(jpeg, writes_a_picture_close_to_its_source) {
    picture source = smooth_picture(333, 257);
    cr_assert_eq(write_picture("out.jpg", source), CLEAVE_OK);
    assert_close(read_path("out.jpg"), source);
    cr_assert_lt(load("out.jpg").size, source.pixels.size / 10);
}

Test(jpeg, writes_up_to_the_longest_side_of_the_format) {
    cr_assert_eq(write_picture("out.jpg", noise_picture(65500, 1, CLEAVE_RGB8)), CLEAVE_OK);
    assert_failed(write_picture("wide.jpg", noise_picture(65501, 1, CLEAVE_RGB8)), CLEAVE_INVALID,
                  "wide.jpg", "65500");
    cr_assert_eq(count_files("."), 1);
}
