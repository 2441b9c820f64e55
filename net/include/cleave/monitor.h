// For an app that shows its tree as it changes. Any thread may call these, and none of them waits
// for the network.
#ifndef CLEAVE_MONITOR_H
#define CLEAVE_MONITOR_H

#include <cleave/device.h>
#include <cleave/node.h>

#define CLEAVE_MAX_PROFILES 256

// cleave_node_survey() in steps. It starts a survey unless one is under way, and gives
// CLEAVE_TIMEOUT until that is over. Its cells then wait for the next call of either function.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_poll_survey(cleave_node *node,
                                                                cleave_cell **cells, size_t *count);

typedef struct cleave_device_brief {
    unsigned number; // on its node: CLEAVE_HOST, or 1 for opencl0, and so on
    cleave_device_kind kind;
    unsigned units;
    char name[64];
} cleave_device_brief;

// Lists the devices that are chosen and known so far, and returns their number. Opens nothing.
CLEAVE_API unsigned cleave_devices_in_use(cleave_runtime *runtime,
                                          cleave_device_brief devices[CLEAVE_MAX_DEVICES]);

// What a node says of itself.
typedef struct cleave_profile {
    uint64_t id;
    bool is_known; // or else the rest is zero
    double speed;  // what it offers others, as CLEAVE_RESOURCE_SPEED
    cleave_power power;
    cleave_lending lending;
    unsigned device_count;
    cleave_device_brief devices[CLEAVE_MAX_DEVICES];
} cleave_profile;

// The caller sets each `id` to that of a member which a survey has listed. This fills in what those
// nodes last said, and asks them again, at most once a second. `count` is at most
// CLEAVE_MAX_PROFILES.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_profiles(cleave_node *node,
                                                             cleave_profile *profiles,
                                                             size_t count);

#endif
