// Tone mapping from file to file, by whole programs.
#include "driver/row.h"
#include "rows/tonemap.h"
#include <stdlib.h>

static void stage_file(const struct picture *picture) {
    picture_stage(picture, 0);
    picture_write_radiance(picture, "picture.hdr");
}

static void prepare_large(struct stage *stage) {
    stage_file(tonemap_picture(stage->options));
}

static void prepare_small(struct stage *stage) {
    struct options small = *stage->options;
    small.width = small.height = 256;
    const struct picture picture = picture_choose(&small, 0, 0);
    stage_file(&picture);
    free(picture.rgbe);
}

// Quality 11 is zlib's quickest level with one plain filter. The peak memory of a pipeline is that
// of its largest process, which flatters it.
#define PFSTOOLS                                                                                   \
    "sh -c 'for tool in pfsinrgbe pfstmo_reinhard02; do command -v $tool >/dev/null ||"            \
    " { echo $tool is not installed; exit 77; }; done;"                                            \
    " pfsinrgbe picture.hdr | pfstmo_reinhard02 | pfsgamma --gamma 2.2 |"                          \
    " pfsoutimgmagick --bit-depth 8 --quality 11 output.png'"

const struct row tonemap_file = {
    .id = "tonemap-file",
    .title = "Radiance file to PNG, whole process",
    .prepare = prepare_large,
    .ours = {.command = "cleave tonemap picture.hdr -o output.png"},
    .peers = {{"OpenCV", "bench-opencv tonemap", .settings = "BAND_ROWS=4"},
              {"OpenCV, not in bands", "bench-opencv tonemap", .settings = "BAND_ROWS=$HEIGHT"},
              {"pfstools", PFSTOOLS, .differs = "its operator departs from ours on some pictures"}},
    .picture = "output.png",
    .tolerance = 1,
    .goal = 8,
    .memory_goal = 0.25,
    .size_goal = 1.2,
};

// To PPM, so that a slow PNG writer does not hold the peer back.
const struct row tonemap_small = {
    .id = "tonemap-small",
    .title = "A 256x256 file to PPM, whole process",
    .prepare = prepare_small,
    .ours = {.command = "cleave tonemap picture.hdr -o output.ppm"},
    .peers = {{"serial C", .command = "bench-serial file"}},
    .picture = "output.ppm",
    .tolerance = 1,
    .goal = 1,
};
