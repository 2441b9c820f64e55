// Includes are put in place here, since other nodes lack the files and the signature must cover
// them. Conditions are left to the compiler, so one that cannot be read becomes an #error.
#include "workloads/source.h"

#include "base/console.h"
#include "base/files.h"
#include "base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BLANKS " \t"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define UTF8_MARK "\xEF\xBB\xBF"

enum { LARGEST_SOURCE = 64 << 20, MOST_NESTED = 64 };

// A trailing _ stands for any ending.
static const char *const range_names[] = {
    "get_global_size", "get_global_offset", "get_global_linear_id", "atomic_", "atom_", NULL};
static const char *const group_names[] = {"get_group_id",
                                          "get_num_groups",
                                          "get_local_id",
                                          "get_local_size",
                                          "get_local_linear_id",
                                          "get_enqueued_local_size",
                                          "get_sub_group_",
                                          "get_num_sub_groups",
                                          "barrier",
                                          "reqd_work_group_size",
                                          "work_group_",
                                          "sub_group_",
                                          "async_work_group_",
                                          NULL};

typedef struct open_file {
    const char *path;
    char *text;
    char *rest;    // of the text
    unsigned line; // that `rest` starts in
    dev_t device;
    ino_t inode;
    bool in_comment, has_included, is_guarded;
} open_file;

typedef struct reader {
    source *into;
    open_file files[MOST_NESTED];
    size_t depth;
} reader;

static void append(source *into, const char *text, size_t length) {
    if (into->size + length >= into->capacity) {
        into->capacity = 2 * (into->size + length) + 1;
        into->text = reallocate(into->text, into->capacity, 1);
    }
    memcpy(into->text + into->size, text, length);
    into->size += length;
    into->text[into->size] = '\0';
}

// Takes ownership of `text`.
static void append_made(source *into, char *text) {
    append(into, text, strlen(text));
    free(text);
}

// Ends a directive.
static void append_quoted(source *into, const char *text) {
    append(into, "\"", 1);
    for (; *text; text++) {
        append(into, "\\", strchr("\"\\", *text) != NULL);
        append(into, (unsigned char)*text < ' ' ? "?" : text, 1);
    }
    append(into, "\"\n", 2);
}

static void mark_line(source *into, const open_file *file) {
    append_made(into, format_text("\n#line %u ", file->line));
    append_quoted(into, file->path);
}

static void unify_line_ends(char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '\r') {
            *to++ = *from;
        } else if (from[1] != '\n') {
            *to++ = '\n';
        }
    }
    *to = '\0';
}

static const char *note_path(source *into, const char *path) {
    into->paths = reallocate(into->paths, into->path_count + 1, sizeof *into->paths);
    return into->paths[into->path_count++] = format_text("%s", path);
}

// Returns null, or why the file cannot be read. One that includes itself is left to its guard.
static const char *enter(reader *self, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return strerror(errno);
    }
    for (const open_file *outer = self->files; outer < self->files + self->depth; outer++) {
        if (outer->device == status.st_dev && outer->inode == status.st_ino) {
            return NULL;
        }
    }
    if (self->depth == MOST_NESTED || status.st_size > LARGEST_SOURCE) {
        return self->depth == MOST_NESTED ? "includes are nested too deeply" : "it is too large";
    }
    size_t size = 0;
    char *text = read_whole_file(path, &size);
    if (!text) {
        return strerror(errno);
    }
    if (strlen(text) < size) {
        free(text);
        return "it is binary or UTF-16, and a source is UTF-8";
    }
    unify_line_ends(text);
    open_file *file = &self->files[self->depth++];
    *file = (open_file){.path = note_path(self->into, path),
                        .text = text,
                        .rest = strncmp(text, UTF8_MARK, 3) ? text : text + 3,
                        .line = 1,
                        .device = status.st_dev,
                        .inode = status.st_ino};
    mark_line(self->into, file);
    return NULL;
}

static void leave(reader *self) {
    open_file *file = &self->files[--self->depth];
    append_made(self->into, format_text("\n%s", file->is_guarded ? "#endif\n" : ""));
    free(file->text);
    if (self->depth > 0) {
        mark_line(self->into, file - 1);
    }
}

static void note_name(const char *const *names, const char *word, size_t length,
                      const char **noted) {
    for (; *names && !*noted; names++) {
        const size_t known = strlen(*names);
        const bool fits = (*names)[known - 1] == '_' ? length > known : length == known;
        *noted = fits && strncmp(word, *names, known) == 0 ? *names : NULL;
    }
}

// Notes the names up to `end`, but for those in comments and quotes.
static void scan(source *into, open_file *file, const char *end) {
    for (const char *at = file->rest; at < end;) {
        const size_t length = strspn(at, LETTERS);
        if (strncmp(at, file->in_comment ? "*/" : "/*", 2) == 0) {
            file->in_comment = !file->in_comment;
            at += 2;
        } else if (!file->in_comment && strncmp(at, "//", 2) == 0) {
            at = end;
        } else if (!file->in_comment && (*at == '"' || *at == '\'')) {
            for (const char quote = *at++; at < end && *at++ != quote;) {
                at += at[-1] == '\\' && at < end;
            }
        } else if (!file->in_comment && length > 0) {
            note_name(range_names, at, length, &into->spans_range);
            note_name(group_names, at, length, &into->spans_group);
            at += length;
        } else {
            at++;
        }
    }
}

// What follows `word` and the blanks around it, or null if `text` is null or starts otherwise.
static char *after(char *text, const char *word) {
    if (!text || strncmp(text += strspn(text, BLANKS), word, strlen(word)) != 0) {
        return NULL;
    }
    text += strlen(word);
    return text + strspn(text, BLANKS);
}

static void include(reader *self, open_file *file, char *spelled) {
    const char *closers = *spelled == '<' ? ">\n" : "\"\n";
    const size_t length = *spelled == '<' || *spelled == '"' ? strcspn(spelled + 1, closers) : 0;
    const bool is_named = length > 0 && spelled[1 + length] == *closers;
    const char *slash = spelled[length > 0] == '/' ? NULL : strrchr(file->path, '/');
    char *path = format_text("%.*s%.*s", slash ? (int)(slash + 1 - file->path) : 0, file->path,
                             (int)length, spelled + 1);
    file->rest = spelled + (is_named ? length + 2 : strcspn(spelled, "\n"));
    file->has_included = true;
    const char *fault = is_named ? enter(self, path) : "its name must be in quotes";
    if (fault) {
        char *message = format_text("cannot include %s: %s", is_named ? path : "this", fault);
        append(self->into, "#error ", strlen("#error "));
        append_quoted(self->into, message);
        mark_line(self->into, file);
        free(message);
    }
    free(path);
}

// In place of #pragma once. The macro is named after the text, which is the same on every run.
static void guard(source *into, open_file *file) {
    uint64_t hash = 0;
    for (const char *at = file->text; *at; at++) {
        hash = hash * 1000003 + (unsigned char)*at;
    }
    append_made(into, format_text("#ifndef ONCE_%" PRIX64 "\n#define ONCE_%" PRIX64, hash, hash));
    mark_line(into, file);
    file->is_guarded = true;
}

// A directive may follow a comment. Returns whether one ended in this line, and has been passed.
static bool pass_comment(source *into, open_file *file) {
    char *inside = file->in_comment ? file->rest : after(file->rest, "/*");
    char *close = inside ? memmem(inside, strcspn(inside, "\n"), "*/", 2) : NULL;
    if (close) {
        append(into, file->rest, (size_t)(close + 2 - file->rest));
        file->rest = close + 2;
        file->in_comment = false;
    }
    return close;
}

static void read_line(reader *self, open_file *file) {
    if (pass_comment(self->into, file)) {
        return;
    }
    char *directive = file->in_comment ? NULL : after(file->rest, "#");
    char *included = after(directive, "include");
    char *once = file->is_guarded ? NULL : after(after(directive, "pragma"), "once");
    if (included) {
        include(self, file, included);
        return;
    }
    if (once) {
        guard(self->into, file);
        file->rest = once;
    }
    char *end = file->rest + strcspn(file->rest, "\n");
    const bool goes_on = end > file->rest && end[-1] == '\\';
    scan(self->into, file, end);
    end += *end == '\n';
    append(self->into, file->rest, (size_t)(end - file->rest));
    file->rest = end;
    file->line++;
    // The #line after an include may have been in a branch that the compiler skips.
    if (file->has_included && !file->in_comment && !goes_on &&
        (after(directive, "el") || after(directive, "endif"))) {
        mark_line(self->into, file);
    }
}

void source_note_options(source *into, const char *options) {
    while (*options) {
        const size_t length = strspn(options, LETTERS);
        note_name(range_names, options, length, &into->spans_range);
        note_name(group_names, options, length, &into->spans_group);
        options += length ? length : 1;
    }
}

bool source_load(const char *path, source *loaded) {
    *loaded = (source){0};
    reader self = {.into = loaded};
    const char *fault = enter(&self, path);
    while (self.depth > 0) {
        open_file *file = &self.files[self.depth - 1];
        fault = loaded->size > LARGEST_SOURCE ? "it is too large with its includes" : fault;
        if (*file->rest && !fault) {
            read_line(&self, file);
        } else {
            leave(&self);
        }
    }
    if (fault) {
        complain("%s: cannot read: %s", path, fault);
    }
    return !fault;
}

void source_free(source *loaded) {
    for (size_t i = 0; i < loaded->path_count; i++) {
        free(loaded->paths[i]);
    }
    free(loaded->paths);
    free(loaded->text);
}
