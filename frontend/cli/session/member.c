#include "session/member.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/interrupt.h"
#include "options/command.h"
#include "options/values.h"
#include "session/engine.h"
#include "session/signing.h"

#include <cleave/kernels.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SLICE_SECONDS 0.1 // of a wait, after which a signal has its turn
#define QUIET_SECONDS 0.3
#define JOIN_SECONDS 30

static cleave_node_desc settings;
static double min_charge = NAN;
static const char *power_policy;

const option member_options[] = {
    {"--name", "NAME", "What other nodes call this one (the host's name)", parse_text,
     .target = &settings.name},
    {"--cell-size", "N", "The most nodes in a cell of a new tree (8)", parse_count,
     .target = &settings.cell_size, .min = 2, .max = CLEAVE_MAX_CELL_SIZE},
    {"--coordinators", "N", "How many of those coordinate it (2)", parse_count,
     .target = &settings.coordinators, .min = 2, .max = CLEAVE_MAX_CELL_SIZE},
    {"--children", "N", "The most cells below a cell (4)", parse_count,
     .target = &settings.children, .min = 1, .max = CLEAVE_MAX_CHILDREN},
    {"--min-charge", "PERCENT", "On battery, stop helping others below this (30)", parse_real,
     .target = &min_charge, .min = 0, .max = 100},
    {"--hot", "CELSIUS", "Stop helping when the battery is this hot (43)", parse_real,
     .target = &settings.power.hot_celsius, .min = 1, .max = 100},
    {"--power-policy", "on|off", "With off, help whatever the heat and charge (on)", parse_choice,
     .target = &power_policy},
    {0},
};

const option lending_options[] = {
    {"--eager", NULL, "Lend work even if that is not predicted to help", .target = &settings.eager},
    {0},
};

const char *member_option_given(void) {
    return settings.name                    ? "--name"
           : settings.cell_size             ? "--cell-size"
           : settings.coordinators          ? "--coordinators"
           : settings.children              ? "--children"
           : !isnan(min_charge)             ? "--min-charge"
           : settings.power.hot_celsius > 0 ? "--hot"
           : power_policy                   ? "--power-policy"
           : settings.eager                 ? "--eager"
                                            : NULL;
}

static void on_log(void *user, cleave_log_level level, const char *message) {
    (void)user;
    if (level != CLEAVE_LOG_INFO || engine_is_verbose()) {
        complain("%s", message);
    }
}

cleave_node_desc member_desc(void) {
    cleave_node_desc desc = settings;
    desc.kernels = cleave_builtin_kernels();
    desc.log = on_log;
    signing_fill(&desc);
    desc.power.min_charge = isnan(min_charge) ? 0 : min_charge;
    desc.power.ignore_heat = power_policy && strcmp(power_policy, "off") == 0;
    desc.power.ignore_charge = desc.power.ignore_heat || min_charge == 0;
    return desc;
}

int member_check(cleave_runtime *runtime, cleave_status status) {
    if (engine_check(runtime, status)) {
        return EXIT_SUCCESS;
    }
    return status == CLEAVE_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}

static void show_wait(const cleave_node_info *info, unsigned others, double seconds) {
    if (seconds < QUIET_SECONDS || !isatty(STDERR_FILENO)) {
        return;
    }
    if (info->member) {
        show_status("waiting for other nodes: %u of %u  %.0f s", MAX(info->nodes, 1) - 1, others,
                    seconds);
    } else {
        show_status("joining  %.0f s", seconds);
    }
}

bool member_wait(cleave_runtime *runtime, cleave_node *node, unsigned others) {
    double start = now_seconds();
    bool has_joined = false;
    cleave_status status = CLEAVE_TIMEOUT;
    while (status == CLEAVE_TIMEOUT) {
        interrupt_hold();
        status = cleave_node_wait(node, others, SLICE_SECONDS);
        interrupt_release();
        cleave_node_info info = member_describe(node);
        double seconds = now_seconds() - start;
        show_wait(&info, others, seconds);
        has_joined |= info.member;
        if (status == CLEAVE_TIMEOUT && !has_joined && seconds > JOIN_SECONDS) {
            status = cleave_fail(runtime, CLEAVE_UNREACHABLE,
                                 "the tree has not admitted this node in %d s", JOIN_SECONDS);
        }
    }
    clear_status();
    return engine_check(runtime, status);
}

cleave_node_info member_describe(cleave_node *node) {
    cleave_node_info info;
    interrupt_hold();
    cleave_node_describe(node, &info);
    interrupt_release();
    return info;
}

cleave_status member_survey(cleave_node *node, cleave_cell **cells, size_t *count) {
    interrupt_set_node(NULL); // a signal is not to wait for the survey, and so has no goodbye
    return cleave_node_survey(node, cells, count);
}
