#include <cleave/node.h>

#include "system/keyfile.h"

static const clv_key_kind group_file = {"cleave-group", "group file"};

cleave_status cleave_group_create(cleave_runtime *runtime, const char *path) {
    return clv_key_create(runtime, &group_file, path);
}

cleave_status cleave_group_load(cleave_runtime *runtime, const char *path, cleave_group *group) {
    if (!path || !group) {
        return cleave_fail(runtime, CLEAVE_INVALID, "`%s` is null", path ? "group" : "path");
    }
    return clv_key_load(runtime, &group_file, path, group->key);
}
