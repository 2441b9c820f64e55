#include "node/ratings.h"

#include "disk/database.h"
#include "protocol/recruit/recruit.h"
#include "protocol/table.h"
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define NAME "helpers.db"

enum { REST_SECONDS = 1 }; // between syncs

static const char *const steps[] = {
    "CREATE TABLE helpers (name TEXT PRIMARY KEY, efficiency REAL NOT NULL, tasks INTEGER NOT "
    "NULL)",
    NULL,
};

typedef struct change {
    clv_entry entry;
    clv_rating rating;
    char name[CLEAVE_MAX_NAME + 1];
} change;

struct clv_ratings {
    const clv_folder *folder;
    sqlite3 *database; // made by the first write, so that a node that lends no work has none
    char failure[512];
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    clv_table changes;
    bool is_closing;
};

cleave_status clv_ratings_open(const clv_folder *folder, clv_ratings **opened) {
    clv_ratings *ratings = *opened = malloc(sizeof *ratings);
    if (!ratings) {
        return cleave_fail(folder->runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    *ratings = (clv_ratings){
        .folder = folder, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    char path[PATH_MAX];
    clv_folder_path(folder, NAME, path);
    return access(path, F_OK) == 0 ? clv_database_open(folder, NAME, steps, &ratings->database)
                                   : CLEAVE_OK;
}

cleave_status clv_ratings_restore(const clv_ratings *ratings, clv_protocol *protocol) {
    if (!ratings->database) {
        return CLEAVE_OK;
    }
    sqlite3_stmt *row = NULL;
    int result = sqlite3_prepare_v2(ratings->database,
                                    "SELECT name, efficiency, tasks FROM helpers ORDER BY rowid",
                                    -1, &row, NULL);
    while (row && (result = sqlite3_step(row)) == SQLITE_ROW) {
        const char *name = (const char *)sqlite3_column_text(row, 0);
        const clv_rating rating = {sqlite3_column_double(row, 1),
                                   (uint32_t)sqlite3_column_int64(row, 2)};
        clv_efficiency_restore(protocol, name ? name : "", rating);
    }
    sqlite3_finalize(row);
    return result == SQLITE_DONE ? CLEAVE_OK
                                 : clv_database_fail(ratings->folder, NAME, ratings->database);
}

// A row that is replaced gets the highest rowid, so the stalest have the lowest.
static cleave_status write_changes(clv_ratings *ratings, const clv_table *changes) {
    sqlite3 *database = ratings->database;
    sqlite3_stmt *save = NULL;
    bool is_good =
        !sqlite3_exec(database, "BEGIN", NULL, NULL, NULL) &&
        !sqlite3_prepare_v2(database, "REPLACE INTO helpers VALUES (?, ?, ?)", -1, &save, NULL);
    for (size_t i = 0; is_good && i < changes->count; i++) {
        const change *next = clv_table_at(changes, i);
        sqlite3_bind_text(save, 1, next->name, -1, SQLITE_STATIC);
        sqlite3_bind_double(save, 2, next->rating.efficiency);
        sqlite3_bind_int64(save, 3, next->rating.tasks);
        is_good = sqlite3_step(save) == SQLITE_DONE && !sqlite3_reset(save);
    }
    char prune[160];
    snprintf(prune, sizeof prune,
             "DELETE FROM helpers WHERE rowid NOT IN"
             " (SELECT rowid FROM helpers ORDER BY rowid DESC LIMIT %d); COMMIT",
             CLV_MOST_RATINGS);
    is_good = is_good && !sqlite3_exec(database, prune, NULL, NULL, NULL);
    const cleave_status status =
        is_good ? CLEAVE_OK : clv_database_fail(ratings->folder, NAME, database);
    sqlite3_finalize(save);
    if (status) {
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    }
    return status;
}

// Under the lock, which it drops meanwhile.
static void flush(clv_ratings *ratings) {
    clv_table changes = ratings->changes;
    ratings->changes = (clv_table){0};
    pthread_mutex_unlock(&ratings->lock);
    if ((!ratings->database &&
         clv_database_open(ratings->folder, NAME, steps, &ratings->database)) ||
        write_changes(ratings, &changes)) {
        snprintf(ratings->failure, sizeof ratings->failure,
                 "how the helpers did is not remembered: %s",
                 cleave_last_error(ratings->folder->runtime));
    }
    clv_table_clear(&changes);
    pthread_mutex_lock(&ratings->lock);
}

static void *write_until_closed(void *self) {
    clv_ratings *ratings = self;
    pthread_setname_np(pthread_self(), "cleave-ratings");
    pthread_mutex_lock(&ratings->lock);
    while (!ratings->is_closing || ratings->changes.count > 0) {
        if (ratings->changes.count == 0) {
            pthread_cond_wait(&ratings->changed, &ratings->lock);
            continue;
        }
        flush(ratings);
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += REST_SECONDS;
        while (!ratings->is_closing &&
               pthread_cond_timedwait(&ratings->changed, &ratings->lock, &until) == 0) {
        }
    }
    pthread_mutex_unlock(&ratings->lock);
    return NULL;
}

static void save(void *self, uint64_t key, const char *name, clv_rating rating) {
    clv_ratings *ratings = self;
    pthread_mutex_lock(&ratings->lock);
    change *pending = clv_table_find(&ratings->changes, key);
    if (pending || (pending = clv_table_add(&ratings->changes, key, sizeof *pending))) {
        pending->rating = rating;
        snprintf(pending->name, sizeof pending->name, "%s", name);
    }
    pthread_cond_signal(&ratings->changed);
    pthread_mutex_unlock(&ratings->lock);
    ratings->has_thread = ratings->has_thread ||
                          pthread_create(&ratings->thread, NULL, write_until_closed, ratings) == 0;
}

clv_memory clv_ratings_memory(clv_ratings *ratings) {
    return (clv_memory){ratings ? save : NULL, ratings};
}

void clv_ratings_close(clv_ratings *ratings, const cleave_node_desc *node) {
    if (!ratings) {
        return;
    }
    pthread_mutex_lock(&ratings->lock);
    ratings->is_closing = true;
    pthread_cond_signal(&ratings->changed);
    pthread_mutex_unlock(&ratings->lock);
    if (ratings->has_thread) {
        pthread_join(ratings->thread, NULL);
    }
    if (*ratings->failure && node->log) {
        node->log(node->user, CLEAVE_LOG_WARNING, ratings->failure);
    }
    sqlite3_close(ratings->database);
    clv_table_clear(&ratings->changes);
    pthread_cond_destroy(&ratings->changed);
    pthread_mutex_destroy(&ratings->lock);
    free(ratings);
}
