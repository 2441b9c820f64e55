// cleave tonemap
#include "base/console.h"
#include "base/memory.h"
#include "harness/batch.h"
#include "harness/workload.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/buffer.h>
#include <cleave/image.h>
#include <cleave/tonemap.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    const char *output, *format;
    cleave_tonemap_desc curve;
} settings;

static const option options[] = {
    {"--output", "OUT", "A .png, .jpg or .ppm, or a folder as DIR/", parse_text,
     .target = &settings.output, .alias = "-o"},
    {"--format", "png|jpg|ppm", "What to write into a folder (png)", parse_choice,
     .target = &settings.format},
    {"--key", "K", "What the mean luminance is scaled to (0.18)", parse_real,
     .target = &settings.curve.key, .min = CLEAVE_TONEMAP_MIN_KEY, .max = CLEAVE_TONEMAP_MAX_KEY},
    {"--white", "L", "Scaled luminance that turns white (the largest)", parse_real,
     .target = &settings.curve.white, .min = CLEAVE_TONEMAP_MIN_WHITE,
     .max = CLEAVE_TONEMAP_MAX_WHITE},
    {"--gamma", "G", "The gamma of the output (2.2)", parse_real, .target = &settings.curve.gamma,
     .min = CLEAVE_TONEMAP_MIN_GAMMA, .max = CLEAVE_TONEMAP_MAX_GAMMA},
    {0},
};

// Input i becomes output i, and its outcome entry i of `outcomes`.
typedef struct album {
    const char *const *inputs, *const *outputs;
    size_t count;
    json_t *outcomes;
    workload *work;
} album;

static cleave_status prepare(cleave_runtime *runtime, void *user) {
    (void)user;
    return cleave_tonemap_prepare(runtime);
}

static cleave_status submit(cleave_runtime *runtime, const void *desc, cleave_task **task) {
    return cleave_tonemap(runtime, desc, task);
}

// To lower the peak of memory, the input becomes the output or is gone before that is encoded.
static cleave_status map(workload *work, const char *path, cleave_image input,
                         cleave_image *output) {
    cleave_runtime *runtime = work->runtime;
    cleave_status status = CLEAVE_OK;
    bool in_place = input.format == CLEAVE_RGBE && !workload_repeats();
    if (in_place) {
        *output = (cleave_image){input.pixels, input.width, input.height, .format = CLEAVE_RGBA8};
    } else {
        status = cleave_image_create(runtime, input.width, input.height, CLEAVE_RGB8, output);
    }
    if (status == CLEAVE_OK) {
        cleave_tonemap_desc desc = settings.curve;
        desc.input = &input;
        desc.output = output;
        desc.durable = durable_id();
        status = workload_compute(work, submit, &desc);
    }
    if (status != CLEAVE_OK) {
        cleave_fail(runtime, status, "%s: %s", path, cleave_last_error(runtime));
    }
    if (!in_place) {
        cleave_buffer_destroy(input.pixels);
    }
    return status;
}

static bool convert(void *user, size_t position) {
    const album *self = user;
    const char *input = self->inputs[position], *output = self->outputs[position];
    cleave_image photo = {0}, picture = {0};
    cleave_status status = cleave_image_read(self->work->runtime, input, &photo);
    const bool is_bad = status == CLEAVE_BAD_FILE;
    if (status == CLEAVE_OK) {
        status = map(self->work, input, photo, &picture);
        status = status ? status : workload_write(self->work, output, &picture);
    } else {
        workload_skip();
    }
    if (is_bad) {
        workload_reject(self->work);
    }

    json_t *outcome = json_array_get(self->outcomes, position);
    if (!engine_check(self->work->runtime, status)) {
        const char *error = cleave_last_error(self->work->runtime);
        json_object_set_new(outcome, "error", json_foreign(error));
    } else if (wants_json) {
        json_object_set_new(outcome, "output", json_foreign(output));
        json_object_set_new(outcome, "width", json_integer((json_int_t)picture.width));
        json_object_set_new(outcome, "height", json_integer((json_int_t)picture.height));
    } else {
        say("%s: %zux%zu", output, picture.width, picture.height);
    }
    cleave_buffer_destroy(picture.pixels);
    return status == CLEAVE_OK || is_bad;
}

static bool convert_all(workload *work, json_t *result, void *user) {
    album *self = user;
    self->work = work;
    self->outcomes = json_array();
    json_object_set_new(result, "pictures", self->outcomes);
    for (size_t i = 0; i < self->count; i++) {
        json_array_append_new(self->outcomes,
                              json_pack("{s:o}", "input", json_foreign(self->inputs[i])));
    }
    return batch_run(work->runtime, self->count, convert, self);
}

static int run_album(const char *const *inputs, const char *const *outputs, size_t count) {
    return workload_run(&(workload_desc){
        .name = "tonemap",
        .kernels = (const char *[]){"tonemap_measure", "tonemap_map", NULL},
        .computations = count,
        .inputs = {inputs, count},
        .outputs = {outputs, count},
        .prepare = prepare,
        .run = convert_all,
        .user = &(album){.inputs = inputs, .outputs = outputs, .count = count},
    });
}

static int run_into_folder(const char *const *inputs, size_t count) {
    const char *folder = settings.output;
    bool is_new = mkdir(folder, 0777) == 0;
    if (!is_new && errno != EEXIST) {
        complain("%s: %s", folder, strerror(errno));
        return EXIT_FAILURE;
    }
    char **outputs = allocate(count * sizeof *outputs);
    for (size_t i = 0; i < count; i++) {
        outputs[i] = path_in_folder(folder, inputs[i], settings.format ? settings.format : "png");
    }
    int status = run_album(inputs, (const char *const *)outputs, count);
    for (size_t i = 0; i < count; i++) {
        free(outputs[i]);
    }
    free(outputs);
    if (is_new && status != EXIT_SUCCESS) {
        rmdir(folder); // which it refuses if any picture was written
    }
    return status;
}

static int run(const char *const *inputs, size_t count) {
    if (!settings.output) {
        complain("tonemap needs -o OUT");
        return EXIT_USAGE;
    }
    if (names_folder(settings.output)) {
        return run_into_folder(inputs, count);
    }
    if (count > 1 || settings.format) {
        complain("-o: '%s' is not a folder (DIR/), which %s", settings.output,
                 count > 1 ? "several inputs need" : "--format needs");
        return EXIT_USAGE;
    }
    return names_color_picture("-o", settings.output) ? run_album(inputs, &settings.output, 1)
                                                      : EXIT_USAGE;
}

const command tonemap_command = {
    .name = "tonemap",
    .synopsis = "IN... -o OUT [OPTION...]",
    .summary = "Turn HDR photographs into pictures for the screen",
    .details =
        "Applies Reinhard's global operator to Radiance, PFM, OpenEXR, PNG or JPEG files. With\n"
        "-o DIR/ several are worked on side by side, and a bad one is skipped.\n",
    .examples = "tonemap photo.hdr -o photo.png\n"
                "tonemap photo.hdr --key 0.36 --white 4 -o brighter.jpg\n"
                "tonemap holiday/*.hdr -o pictures/\n",
    .options = {options, WORKLOAD_OPTIONS},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};
