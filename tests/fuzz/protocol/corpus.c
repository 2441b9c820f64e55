// fuzz_corpus FOLDER: writes the fuzzer's first inputs. Each makes something happen on the stage,
// waits until just before a frame is delivered, and delivers that frame.
#include "stage.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_FRAME = 1024, OPENING_MILLISECONDS = 60 };

#define RECORDED_SECONDS 4

struct recorder {
    const char *folder;
    const struct stage *stage; // null while it is being set up
    struct cue opening[2];
    double opened_at;
    bool has_size[LONGEST_FRAME]; // frames of one size are mostly alike
    unsigned files;
};

static unsigned position_of(const clv_sim_node *node) {
    return clv_sim_id(node) % CLV_SIM_MAX_NODES;
}

static void record(void *user, clv_sim_node *from, clv_sim_node *to, const void *frame,
                   size_t size) {
    struct recorder *recorder = user;
    if (!recorder->stage || size >= LONGEST_FRAME || recorder->has_size[size]) {
        return;
    }
    recorder->has_size[size] = true;
    const unsigned wait =
        (unsigned)((clv_sim_now(recorder->stage->sim) - recorder->opened_at) * 1e3);
    const struct cue cues[] = {recorder->opening[0], recorder->opening[1],
                               cue_of(ACT_WAIT, wait / 256, wait % 256, 0),
                               cue_of(ACT_FRAME, position_of(to), position_of(from), size)};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/seed-%03u", recorder->folder, recorder->files++);
    FILE *file = fopen(path, "wbe");
    if (!file || !fwrite(cues, sizeof cues, 1, file) || !fwrite(frame, size, 1, file) ||
        fclose(file)) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: fuzz_corpus FOLDER\n", stderr);
        return 2;
    }
    unsigned files = 0;
    static const enum action openings[] = {ACT_WAIT,    ACT_SURVEY, ACT_LEAVE,  ACT_UNPLUG,
                                           ACT_RESTART, ACT_BAR,    ACT_CANCEL, ACT_RECRUIT};
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++) {
        const unsigned wait = openings[i] == ACT_WAIT ? 0 : OPENING_MILLISECONDS;
        struct recorder recorder = {
            .folder = argv[1],
            .opening = {cue_of(ACT_WAIT, 0, wait, 0), cue_of(openings[i], 0, wait ? 3 : 0, 0)},
            .files = files,
        };
        struct stage stage = stage_open((clv_sim_desc){.tap = record, .user = &recorder});
        stage_play(&stage, (const uint8_t *)recorder.opening, sizeof recorder.opening);
        recorder.stage = &stage;
        recorder.opened_at = clv_sim_now(stage.sim);
        clv_sim_run(stage.sim, RECORDED_SECONDS);
        stage_close(&stage);
        files = recorder.files;
    }
    return files > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
