#include "edges.h"

#include <errno.h>
#include <iconv.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define DELIMITERS ",;\t"
#define UTF8_MARK "\xEF\xBB\xBF"

#define FIRST_INEXACT 0x1p53 // larger ids stay names, which no reader of JSON rounds

enum { MOST_FIELDS = 4 };

typedef struct reader {
    edge_list *list;
    size_t line, first_line; // the latter has the first edge
    const char **names;      // two for each edge, within the text
    size_t count, capacity;
} reader;

__attribute__((format(printf, 2, 3))) static bool refuse(reader *self, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(self->list->fault, sizeof self->list->fault, format, values);
    va_end(values);
    return false;
}

// Lines

// As UTF-8, with one line feed for each end of a line. Null if it is no text.
static char *decode(reader *self, char *bytes, size_t size) {
    const bool is_wide =
        size >= 2 && (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2));
    size_t room = 2 * size;
    char *text = malloc(room + 1), *end = text;
    iconv_t converter = iconv_open("UTF-8", is_wide ? "UTF-16" : "UTF-8");
    if (!text || (intptr_t)converter == -1) {
        refuse(self, "%s", strerror(errno));
        free(text);
        return NULL;
    }
    iconv(converter, &bytes, &size, &end, &room);
    iconv_close(converter);
    *end = '\0';

    size_t line = 1;
    char *to = text;
    const char *from = strncmp(text, UTF8_MARK, 3) == 0 ? text + 3 : text;
    for (; (unsigned char)*from >= ' ' || (*from && strchr("\t\r\n", *from)); from++) {
        from += from[0] == '\r' && from[1] == '\n';
        const bool is_hard_space = from[0] == '\xC2' && from[1] == '\xA0';
        from += is_hard_space;
        *to = (char)(is_hard_space ? ' ' : *from == '\r' ? '\n' : *from);
        line += *to++ == '\n';
    }
    if (from < end || size > 0) {
        refuse(self, "line %zu is not text in UTF-8, or in UTF-16 with a byte order mark", line);
        free(text);
        return NULL;
    }
    *to = '\0';
    return text;
}

// The first of those characters that is outside quotes, or the end.
static char *find_unquoted(char *text, const char *wanted) {
    for (bool is_quoted = false; *text && (is_quoted || !strchr(wanted, *text)); text++) {
        is_quoted ^= *text == '"';
    }
    return text;
}

static char *trim(char *text, const char *trailing) {
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, '\0'); end > text && strchr(trailing, end[-1]);) {
        *--end = '\0';
    }
    return text;
}

// A # starts one anywhere, and a % or // where a word could start.
static void cut_comment(char *line) {
    char *at = line;
    for (; *(at = find_unquoted(at, "#%/")) && *at != '#'; at++) {
        if ((at == line || strchr(BLANKS DELIMITERS, at[-1])) && (*at == '%' || at[1] == '/')) {
            break;
        }
    }
    *at = '\0';
}

// As in CSV, two quotes within quotes are one. False if one stays open.
static bool unquote(char *field) {
    char *to = field;
    bool is_quoted = false;
    for (const char *from = field; *from; from++) {
        if (*from != '"' || (is_quoted && from[1] == '"')) {
            from += *from == '"';
            *to++ = *from;
        } else {
            is_quoted = !is_quoted;
        }
    }
    *to = '\0';
    return !is_quoted;
}

// Blanks part the fields only in a line that has nothing else to. Returns how many there are.
static size_t split(char *line, char *fields[MOST_FIELDS]) {
    const char *marks = *find_unquoted(line, ",;") ? ",;" : *find_unquoted(line, "\t") ? "\t" : " ";
    size_t count = 0;
    while (*line && count < MOST_FIELDS) {
        char *end = find_unquoted(line, marks);
        const bool is_last = !*end;
        *end = '\0';
        fields[count++] = trim(line, BLANKS);
        line = is_last ? end : end + 1 + strspn(end + 1, BLANKS);
    }
    return count;
}

static bool is_among(const char *word, size_t length, const char *const *words) {
    while (*words && (strlen(*words) != length || strncasecmp(*words, word, length) != 0)) {
        words++;
    }
    return *words;
}

static bool add_name(reader *self, char *field) {
    if (!unquote(field)) {
        return refuse(self, "line %zu opens a quote that it does not close", self->line);
    }
    if (!*field) {
        return refuse(self, "line %zu has an empty id", self->line);
    }
    if (self->count == self->capacity) {
        self->capacity = 2 * self->capacity + 64;
        const char **names = reallocarray(self->names, self->capacity, sizeof *names);
        if (!names) {
            return refuse(self, "%s", strerror(errno));
        }
        self->names = names;
    }
    self->names[self->count++] = field;
    return true;
}

static bool read_line(reader *self, char *line) {
    static const char *const arrows[] = {"-", "--", "->", "<->", NULL};
    char *fields[MOST_FIELDS];
    cut_comment(line);
    size_t count = split(trim(line, BLANKS DELIMITERS), fields);
    if (count == 3 && is_among(fields[1], strlen(fields[1]), arrows)) {
        fields[1] = fields[--count];
    }
    count -= count == 3 && strcmp(fields[2], "{}") == 0; // no attributes, from NetworkX
    if (count == 0) {
        return true;
    }
    if (count != 2) {
        return refuse(self,
                      "line %zu has %s, but an edge is two node ids%s; start a comment with #",
                      self->line, count == 1 ? "one field" : "more than two fields",
                      count == 1 ? "" : ", without a weight");
    }
    if (self->count / 2 > MOST_EDGES) {
        return refuse(self, "it has more than %d edges", MOST_EDGES);
    }
    self->first_line = self->count ? self->first_line : self->line;
    return add_name(self, fields[0]) && add_name(self, fields[1]);
}

// Ids

// A whole one, though a table may have saved it as 7.0 or 7.000e+00.
static bool is_number(const char *name) {
    char *end;
    const double value = strtod(name, &end);
    return !name[strspn(name, DIGITS ".+-eE")] && !*end && value == floor(value) &&
           fabs(value) < FIRST_INEXACT;
}

static json_int_t number_in(const char *name) {
    return (json_int_t)strtod(name, NULL);
}

static size_t first_word(const char *name) {
    size_t length = strcspn(name, BLANKS DIGITS "_-.");
    for (size_t i = 1; i < length; i++) {
        length = name[i] <= 'Z' && name[i - 1] >= 'a' ? i : length;
    }
    return length;
}

// Such as "Source", "node_1" or "FromNodeId".
static bool is_heading(const char *name) {
    static const char *const words[] = {"source", "target", "from",        "to",    "src",
                                        "dst",    "dest",   "destination", "node",  "vertex",
                                        "id",     "u",      "v",           "start", "end",
                                        "host",   "parent", "child",       NULL};
    return is_among(name, first_word(name), words);
}

static bool start_alike(const char *one, const char *other) {
    return first_word(one) == first_word(other) && strncmp(one, other, first_word(one)) == 0;
}

// The first line must be of another kind than the rest: words above numbers, or headings above
// names.
static bool has_header(const reader *self) {
    const char **names = self->names;
    bool above_numbers = self->count > 2 && !is_number(names[0]) && !is_number(names[1]);
    bool above_names = is_heading(names[0]) && is_heading(names[1]);
    for (size_t i = 2; i < self->count; i++) {
        above_numbers = above_numbers && is_number(names[i]);
        above_names =
            above_names && !start_alike(names[i], names[0]) && !start_alike(names[i], names[1]);
    }
    return above_numbers || (above_names && (self->count > 2 || !start_alike(names[0], names[1])));
}

static int by_value(const void *one, const void *other) {
    const json_int_t a = *(const json_int_t *)one, b = *(const json_int_t *)other;
    return (a > b) - (a < b);
}

static bool index_numbers(edge_list *list, const char **names) {
    json_int_t *sorted = calloc(2 * list->count, sizeof *sorted);
    if (!sorted) {
        return false;
    }
    for (size_t i = 0; i < 2 * list->count; i++) {
        sorted[i] = number_in(names[i]);
    }
    qsort(sorted, 2 * list->count, sizeof *sorted, by_value);
    size_t count = 0;
    bool is_done = true;
    for (size_t i = 0; i < 2 * list->count && is_done; i++) {
        if (count == 0 || sorted[i] != sorted[count - 1]) {
            sorted[count++] = sorted[i];
            is_done = json_array_append_new(list->ids, json_integer(sorted[i])) == 0;
        }
    }
    for (size_t i = 0; i < 2 * list->count && is_done; i++) {
        const json_int_t id = number_in(names[i]);
        const json_int_t *found = bsearch(&id, sorted, count, sizeof id, by_value);
        list->ends[i] = (uint32_t)(found - sorted);
    }
    free(sorted);
    return is_done;
}

static bool index_names(edge_list *list, const char **names) {
    json_t *positions = json_object();
    bool is_done = positions;
    for (size_t i = 0; i < 2 * list->count && is_done; i++) {
        if (!json_object_get(positions, names[i])) {
            const json_int_t next = (json_int_t)json_array_size(list->ids);
            is_done = json_object_set_new(positions, names[i], json_integer(next)) == 0 &&
                      json_array_append_new(list->ids, json_string(names[i])) == 0;
        }
        list->ends[i] = (uint32_t)json_integer_value(json_object_get(positions, names[i]));
    }
    json_decref(positions);
    return is_done;
}

static bool index_ids(reader *self) {
    edge_list *list = self->list;
    list->header = self->count > 0 && has_header(self) ? self->first_line : 0;
    list->count = self->count / 2 - (list->header > 0);
    if (list->count == 0) {
        return refuse(self, "it has no edges");
    }
    const char **names = self->names + (list->header ? 2 : 0);
    bool are_numbers = true;
    for (size_t i = 0; i < 2 * list->count; i++) {
        are_numbers = are_numbers && is_number(names[i]);
    }
    list->ids = json_array();
    list->ends = calloc(self->count, sizeof *list->ends);
    if (!list->ids || !list->ends || !(are_numbers ? index_numbers : index_names)(list, names)) {
        return refuse(self, "%s", strerror(ENOMEM));
    }
    return json_array_size(list->ids) <= MOST_NODES ||
           refuse(self, "it has %zu nodes, and the limit is %d", json_array_size(list->ids),
                  MOST_NODES);
}

bool parse_edges(char *bytes, size_t size, edge_list *list) {
    *list = (edge_list){0};
    reader self = {.list = list};
    char *text = decode(&self, bytes, size), *rest = text;
    bool is_good = text;
    for (self.line = 1; is_good && rest; self.line++) {
        is_good = read_line(&self, strsep(&rest, "\n"));
    }
    is_good = is_good && index_ids(&self);
    free(self.names);
    free(text);
    return is_good;
}

void free_edges(edge_list *list) {
    json_decref(list->ids);
    free(list->ends);
}
