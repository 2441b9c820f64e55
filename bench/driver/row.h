// A row is one comparison. To add one, define it in a file in rows/, name that file in
// CMakeLists.txt and list the row in rows/suites.c.
//
// Every contender is a process of its own, as job/job.h describes. Settings are environment
// variables, written "NAME=VALUE NAME=VALUE". Beside a row's own there are always WORKERS (the
// number of cores), OPENCL (Cleave's id of the device to use) and DEVICES (auto).
#ifndef BENCH_ROW_H
#define BENCH_ROW_H

#include "driver/machine.h"
#include "driver/options.h"

enum { MOST_PEERS = 5 };

struct contender {
    const char *name;
    const char *command;  // for the shell; default: the row's `job`
    const char *settings; // with "NAME=A|B", every combination is tried and the fastest counts
    const char *expected; // the file that its output must match; default "expected"
    int tolerance;        // in place of the row's
    const char *differs;  // how its definition can differ: a mismatch then skips it
    bool aside;           // shown, but not what the goal is about
    bool once;            // takes one turn only, being long and steady
};

enum scoring {
    SPEEDUP,    // the peer's time over ours
    EFFICIENCY, // the ideal time over ours, which must also be no less than the peer's
    SLOWDOWN,   // our time over the peer's, round by round, which must not pass the goal
    CEILING,    // our figure, which must stay under the goal
    OVERHEAD,   // our time less the peer's, which must stay under the goal
    TEAMWORK,   // our speed over the sum of the peers' speeds
};

// For MEGABYTES, a contender reports bytes in place of seconds.
enum unit {
    MILLISECONDS,
    MICROSECONDS,
    SECONDS,
    A_SECOND,
    PERCENT,
    PERCENT_OF_A_CORE,
    TIMES_ONE_NODE,
    MESSAGES,
    MEGABYTES
};

// What `prepare` is given, and what it finds out.
struct stage {
    const struct options *options;
    const struct machine *machine;
    const char *skipped; // why the row cannot be measured here
    double ideal;        // seconds, for EFFICIENCY and for rows where no peer counts
    const char *basis;   // what that time is; default "the ideal"
    const char *note;    // optional: what else was found, to show with the result
};

struct row {
    const char *id, *title;
    const char *settings; // for `prepare` and every contender
    size_t rounds;        // default: as many as there is time for

    // Rows that are measured in this one's place, of which the worst counts. Ends with null.
    const struct row *const *cases;

    // Writes the inputs and the file "expected" into the current folder, and adds settings.
    void (*prepare)(struct stage *stage);
    void (*job)(void); // Cleave's side, in a process of its own
    struct contender ours, peers[MOST_PEERS];

    // Optional: what a turn would have taken had the cores not drifted to this `pace`, which is
    // then gauged as in driver/pace.h. That time counts, and the one on the clock is shown too.
    double (*steady)(double seconds, double pace);

    // For whole programs: the picture file that they write. They are timed from start to exit.
    const char *picture;
    int tolerance; // by how much a byte of output may differ from the expected one

    enum scoring scoring;
    enum unit unit;
    double goal, gpu_goal;         // 0 for none; the second applies if the OpenCL device is a GPU
    double memory_goal, size_goal; // the most, relative to the peer's
};

struct suite {
    const char *name;
    const struct row *const *rows; // ends with null
};

extern const struct suite suites[]; // ends with zeros

// Gives every contender from now on a setting.
void set_text(const char *name, const char *value);
void set_number(const char *name, double value);
void set_view(const struct view *view); // for view_from_settings()

#endif
