// What a state folder remembers of a durable run, in tasks/ID: pairs of a key and a value, each
// ended by a zero byte. The first gives the version of the format, and later ones are appended.
#ifndef CLI_DOCKET_H
#define CLI_DOCKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct docket {
    char *path;
    uint64_t id;
    char *bytes;
    size_t size;
} docket;

// An empty one, which is not on the disk until it is saved.
docket docket_new(const char *state, uint64_t id);
void docket_add(docket *self, const char *key, const char *value);

// These complain and return false if they fail.

// Also removes the dockets of tasks that the store no longer has.
bool docket_save(const docket *self, const char *state);
bool docket_append(const docket *self, const char *key, const char *value);

// With a null `id`, the latest.
bool docket_load(docket *self, const char *state, const char *id);

// The value of `key` that follows the value `after`, or the first. Null if there is none.
char *docket_find(const docket *self, const char *key, const char *after);

// Names the tasks that have not ended, on standard error.
void docket_list_waiting(const char *state);

void docket_free(docket *self);

#endif
