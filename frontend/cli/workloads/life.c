// cleave life
#include "base/console.h"
#include "base/files.h"
#include "base/interrupt.h"
#include "base/progress.h"
#include "harness/workload.h"
#include "options/command.h"
#include "options/values.h"

#include <cleave/buffer.h>
#include <cleave/image.h>
#include <cleave/life.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#define MOST_STEPS 4e9
#define NO_STEPS UINT_MAX

static struct {
    const char *pattern, *output, *rule;
    extent size;
    unsigned steps, halo, snapshot;
} settings = {.steps = NO_STEPS};

static const option options[] = {
    {"--steps", "N", "Generations to compute", parse_count, .target = &settings.steps,
     .max = MOST_STEPS},
    {"--size", "WxH", "Cells of the torus (as in the rule, or 4096x4096)", parse_extent,
     .target = &settings.size, .max = MIN((double)CLEAVE_LIFE_MAX_CELLS, (double)SIZE_MAX)},
    {"--rule", "RULE", "Such as B36/S23, in place of the file's", parse_text,
     .target = &settings.rule},
    {"--halo", "B", "Exchange B rows every B steps (by the cost model)", parse_count,
     .target = &settings.halo, .min = 1, .max = CLEAVE_MAX_HALO},
    {"--snapshot", "N", "Bring the grid home every N steps (by what that costs)", parse_count,
     .target = &settings.snapshot, .min = 1, .max = MOST_STEPS},
    {"--output", "OUT", "The last generation, as .rle or .png", parse_text,
     .target = &settings.output, .alias = "-o"},
    {0},
};

typedef struct game {
    cleave_life_grid grid;
    cleave_life_grid first; // a copy for --repeat to start from; otherwise it has no cells
    cleave_life_progress progress;
} game;

static bool writes_picture(void) {
    return cleave_file_type_of(settings.output) == CLEAVE_FILE_PNG;
}

static cleave_status prepare(cleave_runtime *runtime, void *user) {
    (void)user;
    return cleave_life_prepare(runtime);
}

static cleave_status read_pattern(cleave_runtime *runtime, cleave_life_grid *grid) {
    size_t size = 0;
    char *text = read_whole_file(settings.pattern, &size);
    if (!text) {
        return cleave_fail(runtime, CLEAVE_SYSTEM, "%s: cannot read: %s", settings.pattern,
                           strerror(errno));
    }
    const cleave_life_source given = {text, size, settings.rule, settings.size.width,
                                      settings.size.height};
    const cleave_status status = cleave_life_read(runtime, &given, grid);
    free(text);
    if (status) {
        return cleave_fail(runtime, status, "%s: %s%s", settings.pattern,
                           cleave_last_error(runtime),
                           status == CLEAVE_OUT_OF_BOUNDS ? "; give a larger --size" : "");
    }
    if (writes_picture() && (uint64_t)grid->width * grid->height > CLEAVE_MAX_PIXELS) {
        return cleave_fail(runtime, CLEAVE_INVALID,
                           "%s: %zux%zu is more than the %zu pixels of a picture; write an .rle",
                           settings.output, grid->width, grid->height, CLEAVE_MAX_PIXELS);
    }
    return CLEAVE_OK;
}

static cleave_status copy_cells(cleave_buffer *to, cleave_buffer *from) {
    void *old_cells = NULL, *new_cells = NULL;
    cleave_status status = cleave_buffer_acquire(from, CLEAVE_ALL, CLEAVE_READ, &old_cells);
    if (status) {
        return status;
    }
    if (!(status = cleave_buffer_acquire(to, CLEAVE_ALL, CLEAVE_WRITE, &new_cells))) {
        memcpy(new_cells, old_cells, cleave_buffer_size(from));
        cleave_buffer_release(to, CLEAVE_ALL);
    }
    cleave_buffer_release(from, CLEAVE_ALL);
    return status;
}

static cleave_status set_up(cleave_runtime *runtime, game *self) {
    const cleave_status status = read_pattern(runtime, &self->grid);
    if (status || !workload_repeats()) {
        return status;
    }
    self->first = self->grid;
    self->grid.cells = NULL;
    return cleave_life_create(runtime, &self->grid);
}

static cleave_status observe(void *user, const cleave_life_progress *progress) {
    game *self = user;
    interrupt_yield();
    if (progress->losses > self->progress.losses) {
        complain("a node or device was lost with some rows; going back to step %" PRIu64,
                 progress->steps);
    }
    self->progress = *progress;
    progress_share((double)progress->steps / settings.steps);
    return CLEAVE_OK;
}

static cleave_status evolve(cleave_runtime *runtime, void *user) {
    game *self = user;
    const cleave_life_desc desc = {
        .grid = &self->grid,
        .steps = settings.steps,
        .halo = settings.halo,
        .snapshot_steps = settings.snapshot,
        .observe = observe,
        .user = self,
    };
    const rehearsal *timing = workload_rehearsal();
    if (timing) {
        return timing->evolve(timing->user, runtime, &desc);
    }
    const cleave_status status =
        self->first.cells ? copy_cells(self->grid.cells, self->first.cells) : CLEAVE_OK;
    return status ? status : cleave_life_run(runtime, &desc, &self->progress);
}

static cleave_status write_picture(workload *work, const cleave_life_grid *grid) {
    cleave_image picture = {0};
    cleave_status status = cleave_life_paint(work->runtime, grid, &picture);
    status = status ? status : workload_write(work, settings.output, &picture);
    cleave_buffer_destroy(picture.pixels);
    return status;
}

static cleave_status write_pattern(workload *work, const cleave_life_grid *grid) {
    char *text = NULL;
    size_t size = 0;
    cleave_status status = cleave_life_write(work->runtime, grid, &text, &size);
    interrupt_hold();
    status = status ? status : cleave_file_write(work->runtime, settings.output, text, size);
    interrupt_release();
    free(text);
    return status;
}

static void tell(json_t *result, const game *self, uint64_t population) {
    const cleave_life_grid *grid = &self->grid;
    char rule[CLEAVE_LIFE_RULE_SIZE];
    cleave_life_rule_text(grid->rule, rule);
    json_object_update_new(result,
                           json_pack("{s:I, s:I, s:s, s:I, s:I, s:i, s:I, s:I, s:o*}", "population",
                                     (json_int_t)population, "steps", (json_int_t)settings.steps,
                                     "rule", rule, "width", (json_int_t)grid->width, "height",
                                     (json_int_t)grid->height, "halo", (int)self->progress.halo,
                                     "snapshots", (json_int_t)self->progress.snapshots, "losses",
                                     (json_int_t)self->progress.losses, "output",
                                     settings.output ? json_foreign(settings.output) : NULL));
    if (!wants_json) {
        say("population %" PRIu64 " after %u step%s of %s on %zux%zu", population, settings.steps,
            settings.steps == 1 ? "" : "s", rule, grid->width, grid->height);
    }
}

static bool play(workload *work, json_t *result, void *user) {
    (void)user;
    game self = {0};
    uint64_t population = 0;
    cleave_status status = set_up(work->runtime, &self);
    status = status ? status : workload_repeat(work, evolve, &self);
    status = status ? status : cleave_life_population(work->runtime, &self.grid, &population);
    if (!status && settings.output) {
        status = (writes_picture() ? write_picture : write_pattern)(work, &self.grid);
    }
    if (engine_check(work->runtime, status)) {
        tell(result, &self, population);
    }
    cleave_buffer_destroy(self.grid.cells);
    cleave_buffer_destroy(self.first.cells);
    return status == CLEAVE_OK;
}

static bool settings_agree(void) {
    const char *ending = settings.output ? strrchr(settings.output, '.') : ".rle";
    if (settings.steps == NO_STEPS) {
        complain("life needs --steps N");
    } else if (!writes_picture() && !(ending && strcasecmp(ending, ".rle") == 0)) {
        complain("-o: '%s' does not end in .rle or .png", settings.output);
    } else if (MAX(settings.size.width, settings.size.height) > CLEAVE_LIFE_MAX_SIDE) {
        complain("--size: %zux%zu has a side of more than %u", settings.size.width,
                 settings.size.height, CLEAVE_LIFE_MAX_SIDE);
    } else if (wants_durable) {
        complain("--durable cannot go with life, each pass of which this machine must start; "
                 "an .rle from -o can be run on later");
    } else {
        return true;
    }
    return false;
}

static int run(const char *const *operands, size_t count) {
    if (!settings_agree()) {
        return EXIT_USAGE;
    }
    settings.pattern = strcmp(operands[0], "-") == 0 ? "/dev/stdin" : operands[0];
    return workload_run(&(workload_desc){
        .name = "life",
        .kernels = (const char *[]){"life_advance", NULL},
        .computations = 1,
        .inputs = {operands, count},
        .outputs = {&settings.output, settings.output != NULL},
        .prepare = prepare,
        .run = play,
    });
}

const command life_command = {
    .name = "life",
    .synopsis = "PATTERN --steps N [OPTION...]",
    .summary = "Run the Game of Life, or any other B/S rule",
    .details = "PATTERN is an .rle or .cells file, which starts in the middle of a torus.\n"
               "If a node is lost, the run goes back to its last snapshot.\n",
    .examples = "life gun.rle --steps 1000 -o gun.png\n"
                "life acorn.cells --steps 5206 --size 8192x8192 -o last.rle\n"
                "life soup.rle --steps 100000 --group key --discover --json\n",
    .options = {options, WORKLOAD_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
