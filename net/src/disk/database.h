// An SQLite file in a state folder, whose commits outlast a power cut.
#ifndef CLV_DATABASE_H
#define CLV_DATABASE_H

#include "disk/folder.h"
#include <sqlite3.h>

// `steps` ends with null. Step i is the SQL that takes the format from version i to the next, so
// the first makes the tables. The connection is for one thread at a time. On failure, which
// cleave_fail() explains, it is null.
cleave_status clv_database_open(const clv_folder *folder, const char *name,
                                const char *const *steps, sqlite3 **database);

// What the connection's last error comes to, and its cause in words.
cleave_status clv_database_status(sqlite3 *database);
const char *clv_database_error(sqlite3 *database);

// Fails with that.
cleave_status clv_database_fail(const clv_folder *folder, const char *name, sqlite3 *database);

#endif
