#include "disk/database.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x434C5645 }; // "CLVE"

// After any other kind of error, the system's is an old one.
static int system_error(sqlite3 *database) {
    const int code = sqlite3_errcode(database);
    return code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(database) : 0;
}

const char *clv_database_error(sqlite3 *database) {
    const int error = system_error(database);
    return error                                      ? strerror(error)
           : sqlite3_errcode(database) == SQLITE_BUSY ? "another program has it open"
                                                      : sqlite3_errmsg(database);
}

cleave_status clv_database_status(sqlite3 *database) {
    switch (sqlite3_errcode(database)) {
    case SQLITE_NOMEM:
        return CLEAVE_NO_MEMORY;
    case SQLITE_FULL:
        return CLEAVE_NO_SPACE;
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR: // a table is missing
    case SQLITE_DONE:  // or a row
        return CLEAVE_BAD_FILE;
    case SQLITE_BUSY:
        return CLEAVE_BUSY;
    default:
        return clv_status_of_error(system_error(database));
    }
}

cleave_status clv_database_fail(const clv_folder *folder, const char *name, sqlite3 *database) {
    const cleave_status status = clv_database_status(database);
    if (status == CLEAVE_BAD_FILE) {
        char flaw[128];
        snprintf(flaw, sizeof flaw, "is damaged (%s)", sqlite3_errmsg(database));
        return clv_folder_refuse(folder, name, flaw);
    }
    return cleave_fail(folder->runtime, status, "cannot use %s/%s: %s", folder->path, name,
                       clv_database_error(database));
}

static bool run(sqlite3 *database, const char *sql) {
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool read_number(sqlite3 *database, const char *sql, int *number) {
    sqlite3_stmt *statement = NULL;
    const bool found = sqlite3_prepare_v2(database, sql, -1, &statement, NULL) == SQLITE_OK &&
                       sqlite3_step(statement) == SQLITE_ROW;
    *number = found ? sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    return found;
}

static bool upgrade(sqlite3 *database, const char *step, int version) {
    char stamp[96];
    snprintf(stamp, sizeof stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
             APPLICATION_ID, version);
    return run(database, "BEGIN") && run(database, step) && run(database, stamp);
}

// With the folder locked, the log needs no shared memory, which some file systems lack.
static cleave_status set_up(const clv_folder *folder, const char *name, const char *const *steps,
                            sqlite3 *database) {
    int application = 0;
    int version = 0;
    int tables = 0;
    int newest = 0;
    if (!run(database, "PRAGMA locking_mode = EXCLUSIVE") ||
        !read_number(database, "PRAGMA application_id", &application) ||
        !read_number(database, "PRAGMA user_version", &version) ||
        !read_number(database, "SELECT count(*) FROM sqlite_master", &tables)) {
        return clv_database_fail(folder, name, database);
    }
    while (steps[newest]) {
        newest++;
    }
    if (version < 0 || (application != APPLICATION_ID && (application || version || tables))) {
        return clv_folder_refuse(folder, name, "is another program's database");
    }
    if (version > newest) {
        return cleave_fail(
            folder->runtime, CLEAVE_BAD_FILE,
            "%s/%s is of version %d, and this Cleave reads up to %d; use a newer Cleave",
            folder->path, name, version, newest);
    }
    // A short log is soon written over, which needs no new space and is quicker to sync.
    bool is_good = run(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                 "PRAGMA wal_autocheckpoint = 128");
    for (; is_good && version < newest; version++) {
        is_good = upgrade(database, steps[version], version + 1);
    }
    return is_good ? CLEAVE_OK : clv_database_fail(folder, name, database);
}

cleave_status clv_database_open(const clv_folder *folder, const char *name,
                                const char *const *steps, sqlite3 **database) {
    *database = NULL;
    if (!sqlite3_threadsafe()) { // then even two connections share unguarded state
        return cleave_fail(folder->runtime, CLEAVE_SYSTEM,
                           "a state folder needs an SQLite that was built for threads");
    }
    // SQLite would let everyone read a file that it made. Its log gets the mode of this one.
    const int fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        close(fd);
    }
    char path[PATH_MAX];
    clv_folder_path(folder, name, path);
    const cleave_status status =
        sqlite3_open_v2(path, database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL)
            ? clv_database_fail(folder, name, *database)
            : set_up(folder, name, steps, *database);
    if (status) {
        sqlite3_close(*database);
        *database = NULL;
    }
    return status;
}
