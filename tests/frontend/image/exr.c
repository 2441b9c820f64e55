// Files of halves come from OpenEXR's C++ writer, and files of floats are put together here.
#include "fixture.h"

#include <ImfCRgbaFile.h>
#include <math.h>
#include <stdlib.h>

ImageSuite(exr);

enum { LEFT = -6, TOP = 10 };

typedef struct form {
    int width, height;
    int compression, channels; // IMF_...
    int tile, levels, order;
} form;

// Smooth enough for the lossy codes.
static float light_at(int x, int y, int channel) {
    ImfHalf half;
    ImfFloatToHalf(2 + sinf(0.03F * (float)x + (float)channel) * cosf(0.02F * (float)y), &half);
    return ImfHalfToFloat(half);
}

static void write_tiles(const form *f, const ImfHeader *header, const ImfRgba *origin) {
    ImfTiledOutputFile *file = ImfOpenTiledOutputFile(INPUT, header, f->channels, f->tile,
                                                      f->tile + 3, f->levels, IMF_ROUND_DOWN);
    cr_assert(file && ImfTiledOutputSetFrameBuffer(file, origin, 1, (size_t)f->width));
    for (int level = 0; level == 0 || (f->levels && f->height >> level); level++) {
        const int across = f->width >> level ? f->width >> level : 1;
        cr_assert(ImfTiledOutputWriteTiles(file, 0, (across - 1) / f->tile, 0,
                                           ((f->height >> level) - 1) / (f->tile + 3), level,
                                           level),
                  "%s", ImfErrorMessage());
    }
    ImfCloseTiledOutputFile(file);
}

// The data window starts at (LEFT, TOP), and with `levels` must be no wider than high.
static blob file_of_halves(form f) {
    ImfRgba *canvas = calloc((size_t)f.width * (f.height + TOP + 1), sizeof *canvas);
    ImfRgba *origin = canvas - LEFT;
    for (int i = 0; i < f.width * f.height; i++) {
        const int x = i % f.width, y = i / f.width;
        const float light[4] = {light_at(x, y, 0), light_at(x, y, 1), light_at(x, y, 2), 0.5F};
        ImfFloatToHalfArray(4, light, (ImfHalf *)&origin[(y + TOP) * f.width + x + LEFT]);
    }
    ImfHeader *header = ImfNewHeader();
    ImfHeaderSetDataWindow(header, LEFT, TOP, LEFT + f.width - 1, TOP + f.height - 1);
    ImfHeaderSetCompression(header, f.compression);
    ImfHeaderSetLineOrder(header, f.order);
    if (f.tile) {
        write_tiles(&f, header, origin);
    } else {
        ImfOutputFile *file = ImfOpenOutputFile(INPUT, header, f.channels);
        cr_assert(file && ImfOutputSetFrameBuffer(file, origin, 1, (size_t)f.width) &&
                      ImfOutputWritePixels(file, f.height),
                  "%s", ImfErrorMessage());
        ImfCloseOutputFile(file);
    }
    ImfDeleteHeader(header);
    free(canvas);
    return load(INPUT);
}

static float expected_at(const form *f, int x, int y, int c) {
    if (f->channels == IMF_WRITE_Y || f->channels == IMF_WRITE_YA) {
        return 0.2126F * light_at(x, y, 0) + 0.7152F * light_at(x, y, 1) +
               0.0722F * light_at(x, y, 2);
    }
    return f->channels & (IMF_WRITE_C | IMF_WRITE_R << c) ? light_at(x, y, c) : 0;
}

static void check_form(form f) {
    const picture got = read_blob(file_of_halves(f));
    cr_assert(got.width == (size_t)f.width && got.height == (size_t)f.height &&
              got.format == CLEAVE_RGB_FLOAT);
    const bool is_exact = f.compression <= IMF_PXR24_COMPRESSION && !(f.channels & IMF_WRITE_Y);
    const float *light = (const float *)got.pixels.data;
    for (int i = 0; i < 3 * f.width * f.height; i++) {
        const float expected = expected_at(&f, i / 3 % f.width, i / 3 / f.width, i % 3);
        if (!(fabsf(light[i] - expected) <= (is_exact ? 0 : 0.04F * expected))) {
            cr_assert_fail("compression %d, channels %#x, tile %d: sample %d is %g, not %g",
                           f.compression, f.channels, f.tile, i, light[i], expected);
        }
    }
}

Test(exr, every_compression_in_scanlines_and_tiles) {
    for (int code = IMF_NO_COMPRESSION; code <= IMF_DWAB_COMPRESSION; code++) {
        check_form((form){37, 301, code, IMF_WRITE_RGB, .order = code % 2});
        check_form((form){41, 281, code, IMF_WRITE_RGBA, .tile = 16, .levels = code % 2});
        check_form((form){1, 1, code, .channels = IMF_WRITE_RGB});
    }
}

Test(exr, any_choice_of_colours_and_alpha) {
    for (int channels = 1; channels <= IMF_WRITE_RGBA; channels++) {
        if (channels != IMF_WRITE_A) {
            check_form((form){19, 35, IMF_NO_COMPRESSION, .channels = channels});
            check_form((form){19, 35, IMF_ZIP_COMPRESSION, .channels = channels});
            check_form((form){19, 35, IMF_DWAA_COMPRESSION, .channels = channels});
        }
    }
}

Test(exr, luminance_with_and_without_chroma) {
    for (int code = IMF_NO_COMPRESSION; code <= IMF_DWAB_COMPRESSION; code++) {
        check_form((form){19, 35, code, .channels = code % 2 ? IMF_WRITE_Y : IMF_WRITE_YA});
        check_form((form){12, 270, code, .channels = code % 2 ? IMF_WRITE_YC : IMF_WRITE_YCA});
    }
}

static void put_attribute(blob *to, const char *name, const char *type, const void *value,
                          size_t size) {
    put(to, name, strlen(name) + 1);
    put(to, type, strlen(type) + 1);
    put(to, &(uint32_t){(uint32_t)size}, 4);
    put(to, value, size);
}

// One row, stored plainly. `samples` has all of each channel in turn, and channels are in the order
// of the alphabet.
static blob file_of_floats(const char *channels, int width, const float *samples,
                           const float chromaticities[8]) {
    blob file = {0}, list = {0};
    for (const char *name = channels; *name; name++) {
        put(&list, (char[]){*name, 0}, 2);
        put(&list, (int32_t[]){2, 0, 1, 1}, 16);
    }
    put(&list, "", 1);
    put(&file, (int32_t[]){IMF_MAGIC, 2}, 8);
    put_attribute(&file, "channels", "chlist", list.data, list.size);
    put_attribute(&file, "compression", "compression", "", 1);
    put_attribute(&file, "dataWindow", "box2i", (int32_t[]){0, 0, width - 1, 0}, 16);
    put_attribute(&file, "displayWindow", "box2i", (int32_t[]){0, 0, 99, 99}, 16);
    put_attribute(&file, "lineOrder", "lineOrder", "", 1);
    put_attribute(&file, "pixelAspectRatio", "float", &(float){1}, 4);
    put_attribute(&file, "screenWindowCenter", "v2f", (float[2]){0}, 8);
    put_attribute(&file, "screenWindowWidth", "float", &(float){1}, 4);
    if (chromaticities) {
        put_attribute(&file, "chromaticities", "chromaticities", chromaticities, 32);
    }
    put(&file, "", 1);
    put(&file, &(uint64_t){file.size + 8}, 8);
    const int32_t size = 4 * width * (int)strlen(channels);
    put(&file, (int32_t[]){0, size}, 8);
    put(&file, samples, (size_t)size);
    return file;
}

static void assert_light(blob file, const float *expected, size_t count, float tolerance) {
    const picture got = read_blob(file);
    cr_assert_eq(got.pixels.size, count * sizeof *expected);
    for (size_t i = 0; i < count; i++) {
        const float light = ((const float *)got.pixels.data)[i];
        cr_assert(light == expected[i] || fabsf(light - expected[i]) <= tolerance,
                  "%zu: %g, not %g", i, light, expected[i]);
    }
}

Test(exr, floats_keep_their_range_and_precision) {
    const float stored[] = {1e30F, 1e-30F, 1.0000001F, -2, INFINITY, 70000, 8, 9};
    assert_light(file_of_floats("BGRZ", 2, stored, NULL),
                 (float[]){INFINITY, 1.0000001F, 1e30F, 70000, -2, 1e-30F}, 6, 0);
    assert_light(file_of_floats("AYZ", 1, stored + 5, NULL), (float[]){8, 8, 8}, 3, 0);
    assert_light(file_of_floats("Y", 1, stored, NULL), (float[]){1e30F, 1e30F, 1e30F}, 3, 0);
    assert_refused(file_of_floats("Z", 1, stored, NULL), "no channel is named R, G, B or Y");
}

// The fields of a channel are its type, flags, and sampling across and down.
static blob with_channel(blob file, char name, size_t field, int32_t value) {
    uint8_t *entry = memmem(file.data, file.size, (char[]){name, 0, 2}, 3);
    memcpy(entry + 2 + 4 * field, &value, 4);
    return file;
}

static blob as_dwa(blob file) {
    uint8_t *attribute = memmem(file.data, file.size, "compression", 11);
    attribute[2 * sizeof "compression" + 4] = IMF_DWAA_COMPRESSION;
    return file;
}

Test(exr, what_the_library_would_get_wrong_is_refused) {
    enum { TYPE = 0, ACROSS = 2 };
    const float stored[8] = {0};
    assert_refused(as_dwa(file_of_floats("BGRY", 2, stored, NULL)), "channel Y is not supported");
    assert_refused(as_dwa(with_channel(file_of_floats("BGR", 2, stored, NULL), 'G', TYPE, 0)),
                   "as integers");
    assert_refused(with_channel(file_of_floats("BGR", 2, stored, NULL), 'R', ACROSS, 2),
                   "when it is subsampled");
}

// The chunk's size is that of seven samples.
Test(exr, another_subsampled_channel_leaves_floats_their_range) {
    const float stored[] = {1, 2, 3, 4, 1e5F, 1e9F, 7, 0};
    blob file = with_channel(file_of_floats("BGRZ", 2, stored, NULL), 'Z', 2, 2);
    memcpy(file.data + file.size - sizeof stored - 4, &(int32_t){7 * 4}, 4);
    file.size -= 4;
    assert_light(file, (float[]){1e5F, 3, 1, 1e9F, 4, 2}, 6, 0);
}

// The figures are the XYZ of D65, and those of sRGB's red in the primaries of Rec. 2020.
Test(exr, other_chromaticities_become_srgb) {
    const float xyz[] = {1, 0, 0, 1, 0, 0, 1 / 3.0F, 1 / 3.0F};
    const float rec2020[] = {0.708F, 0.292F, 0.170F, 0.797F, 0.131F, 0.046F, 0.3127F, 0.3290F};
    assert_light(file_of_floats("BGR", 1, (float[]){1.08883F, 1, 0.95047F}, xyz),
                 (float[]){1, 1, 1}, 3, 1e-3F);
    assert_light(file_of_floats("BGR", 3,
                                (float[]){0.0164F, NAN, 1, 0.0691F, 0, 2, 0.6274F, 0, INFINITY},
                                rec2020),
                 (float[]){1, 0, 0, 0, 0, 0, INFINITY, 2, 1}, 9, 1e-3F);
    assert_refused(file_of_floats("BGR", 1, xyz, (float[8]){0}), "chromaticities");
}

Test(exr, a_collection_gets_light_but_no_bitmap) {
    save(INPUT, file_of_floats("BGR", 1, (float[]){1, -2, 3}, NULL));
    cleave_hdr scene;
    cr_assert_eq(cleave_hdr_read(&scene, runtime, INPUT), CLEAVE_OK);
    const float *light = cleave_collection_open(&scene.self, CLEAVE_READ);
    cr_assert(light[0] == 3 && light[1] == 0 && light[2] == 1 && light[3] == 1);
    cleave_free(&scene);
    cleave_bitmap bytes;
    assert_failed(cleave_bitmap_read(&bytes, runtime, INPUT), CLEAVE_BAD_FILE, INPUT, "HDR");
}

Test(exr, every_cut_is_refused) {
    assert_every_cut_refused(
        file_of_halves((form){4, 20, IMF_ZIP_COMPRESSION, .channels = IMF_WRITE_RGB}));
    assert_every_cut_refused(
        file_of_halves((form){4, 8, IMF_DWAA_COMPRESSION, IMF_WRITE_RGB, .tile = 4, .levels = 1}));
}

static blob claiming(blob file, int width, int height) {
    uint8_t *attribute = memmem(file.data, file.size, "dataWindow", 10);
    memcpy(attribute + sizeof "dataWindow" + sizeof "box2i" + 4,
           (int32_t[]){LEFT, TOP, LEFT + width - 1, TOP + height - 1}, 16);
    return file;
}

Test(exr, a_header_that_lies_is_refused) {
    for (int code = IMF_NO_COMPRESSION; code <= IMF_DWAB_COMPRESSION; code++) {
        blob file = file_of_halves((form){32, 64, code, .channels = IMF_WRITE_RGB});
        assert_refused(claiming(file, 1 << 16, 1 << 16), "more than the limit");
        assert_refused(claiming(file, 32, 1 << 25), "too short");
        assert_refused(claiming(file, 1 << 20, 64), "");
        assert_refused(claiming(file, 4096, 64), "");
        assert_refused(claiming(file, 64, 64), "");
    }
}

Test(exr, survives_damage) {
    for (int code = IMF_NO_COMPRESSION; code <= IMF_DWAB_COMPRESSION; code += 3) {
        assert_survives_damage(
            file_of_halves((form){16, 18, code, IMF_WRITE_RGB, .tile = code % 2 * 8}), NULL);
    }
}
