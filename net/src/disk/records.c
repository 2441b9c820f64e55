#include "disk/records.h"

#include "protocol/store/record.h"
#include <stdio.h>
#include <sys/stat.h>

#define NAME "store.db"
#define LOG NAME "-wal"

enum { PAGE = 4096 }; // all that the file has, until the tables come to it from the log

static const char *const steps[] = {
    "CREATE TABLE disk (id INTEGER NOT NULL, key_digest BLOB);"
    "INSERT INTO disk VALUES (random() | 1, NULL);"
    "CREATE TABLE records ("
    "  name TEXT NOT NULL, counter INTEGER NOT NULL, writer INTEGER NOT NULL,"
    "  copies INTEGER NOT NULL, deleted INTEGER NOT NULL, size INTEGER NOT NULL,"
    "  date INTEGER NOT NULL, chunk INTEGER NOT NULL, content BLOB, manifest BLOB,"
    "  published INTEGER NOT NULL, PRIMARY KEY (name, counter, writer))",
    NULL,
};

// The columns. Parameters count from 1.
enum { OF, COUNTER, WRITER, COPIES, DELETED, SIZE, DATE, CHUNK, CONTENT, MANIFEST, PUBLISHED };

static bool prepare(const clv_records *records, const char *sql, sqlite3_stmt **statement) {
    return sqlite3_prepare_v2(records->database, sql, -1, statement, NULL) == SQLITE_OK;
}

static off_t size_of(const clv_folder *folder, const char *name) {
    struct stat file;
    return fstatat(folder->fd, name, &file, 0) == 0 ? file.st_size : 0;
}

bool clv_records_exist(const clv_folder *folder) {
    return size_of(folder, NAME) > 0;
}

// Notes the first key that it meets. With any other, every chunk would look damaged.
static cleave_status identify(clv_records *records, const uint8_t *key) {
    uint8_t digest[CLV_DIGEST];
    clv_digest_chunk(key, CLV_KEY_SIZE, digest);
    sqlite3_stmt *note = NULL;
    sqlite3_stmt *row = NULL;
    const bool is_read =
        prepare(records, "UPDATE disk SET key_digest = ? WHERE key_digest IS NULL", &note) &&
        sqlite3_bind_blob(note, 1, digest, CLV_DIGEST, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(note) == SQLITE_DONE &&
        prepare(records, "SELECT id, key_digest = ? FROM disk WHERE id", &row) &&
        sqlite3_bind_blob(row, 1, digest, CLV_DIGEST, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW;
    const cleave_status status =
        !is_read ? clv_database_fail(records->folder, NAME, records->database)
        : sqlite3_column_int(row, 1)
            ? CLEAVE_OK
            : clv_folder_refuse(records->folder, "key", "is that of another state folder");
    records->disk = is_read ? (uint64_t)sqlite3_column_int64(row, 0) : 0;
    sqlite3_finalize(note);
    sqlite3_finalize(row);
    return status;
}

cleave_status clv_records_open(const clv_chunks *chunks, clv_records *records) {
    const clv_folder *folder = chunks->folder;
    *records = (clv_records){.folder = folder};
    // Chunks that no record names would soon be removed.
    if (chunks->found > 0 && !clv_records_exist(folder)) {
        return clv_folder_refuse(folder, NAME, "is missing or empty");
    }
    if (chunks->found > 0 && size_of(folder, NAME) == PAGE && size_of(folder, LOG) == 0) {
        return clv_folder_refuse(folder, LOG, "is missing or empty");
    }
    const cleave_status status = clv_database_open(folder, NAME, steps, &records->database);
    if (status) {
        return status;
    }
    return prepare(records, "REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                   &records->save) &&
                   prepare(records,
                           "DELETE FROM records WHERE name = ? AND counter = ? AND writer = ?",
                           &records->forget)
               ? identify(records, chunks->key)
               : clv_database_fail(folder, NAME, records->database);
}

void clv_records_close(clv_records *records) {
    sqlite3_finalize(records->save);
    sqlite3_finalize(records->forget);
    sqlite3_close(records->database);
}

static bool restore_row(sqlite3_stmt *row, clv_protocol *protocol) {
    Clv__Record record = CLV__RECORD__INIT;
    record.name = CLV_UNCONST(sqlite3_column_text(row, OF));
    record.counter = (uint64_t)sqlite3_column_int64(row, COUNTER);
    record.writer = (uint64_t)sqlite3_column_int64(row, WRITER);
    record.copies = (uint32_t)sqlite3_column_int(row, COPIES);
    record.deleted = sqlite3_column_int(row, DELETED);
    record.size = (uint64_t)sqlite3_column_int64(row, SIZE);
    record.date = sqlite3_column_int64(row, DATE);
    record.chunk = (uint32_t)sqlite3_column_int(row, CHUNK);
    record.content.data = CLV_UNCONST(sqlite3_column_blob(row, CONTENT));
    record.content.len = (size_t)sqlite3_column_bytes(row, CONTENT);
    const void *manifest = sqlite3_column_blob(row, MANIFEST);
    return record.name &&
           clv_protocol_restore_record(protocol, &record, sqlite3_column_int(row, PUBLISHED),
                                       manifest, (size_t)sqlite3_column_bytes(row, MANIFEST));
}

cleave_status clv_records_restore(const clv_records *records, clv_protocol *protocol) {
    sqlite3_stmt *row = NULL;
    int step = prepare(records, "SELECT * FROM records", &row) ? sqlite3_step(row) : SQLITE_ERROR;
    while (step == SQLITE_ROW && restore_row(row, protocol)) {
        step = sqlite3_step(row);
    }
    const cleave_status status = step == SQLITE_DONE ? CLEAVE_OK
                                 : step == SQLITE_ROW
                                     ? cleave_fail(records->folder->runtime, CLEAVE_NO_MEMORY,
                                                   "out of memory for the store's records")
                                     : clv_database_fail(records->folder, NAME, records->database);
    sqlite3_finalize(row);
    return status;
}

static void fail(const clv_records *records, clv_deed *deed, cleave_status status,
                 const char *why) {
    deed->status = status;
    snprintf(deed->why, sizeof deed->why, "cannot write %.100s/" NAME ": %s", records->folder->path,
             why);
}

void clv_records_do(const clv_records *records, clv_deed *deed) {
    const Clv__Record *record = deed->record;
    sqlite3_stmt *statement = deed->kind == CLV_SAVE_RECORD ? records->save : records->forget;
    sqlite3_bind_text(statement, 1 + OF, record->name, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 1 + COUNTER, (int64_t)record->counter);
    sqlite3_bind_int64(statement, 1 + WRITER, (int64_t)record->writer);
    if (deed->kind == CLV_SAVE_RECORD) {
        sqlite3_bind_int64(statement, 1 + COPIES, record->copies);
        sqlite3_bind_int(statement, 1 + DELETED, record->deleted);
        sqlite3_bind_int64(statement, 1 + SIZE, (int64_t)record->size);
        sqlite3_bind_int64(statement, 1 + DATE, record->date);
        sqlite3_bind_int64(statement, 1 + CHUNK, record->chunk);
        sqlite3_bind_blob(statement, 1 + CONTENT, record->content.data, (int)record->content.len,
                          SQLITE_STATIC);
        sqlite3_bind_blob(statement, 1 + MANIFEST, deed->bytes, (int)deed->size, SQLITE_STATIC);
        sqlite3_bind_int(statement, 1 + PUBLISHED, deed->published);
    }
    if (sqlite3_step(statement) != SQLITE_DONE) {
        fail(records, deed, clv_database_status(records->database),
             clv_database_error(records->database));
    } else if (!clv_records_exist(records->folder)) { // which SQLite does not notice
        fail(records, deed, CLEAVE_SYSTEM, "it has been removed");
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
}
