// Pattern files: run-length coded (.rle) and plain (.cells), told apart by content. The body is
// walked twice, to measure the pattern and then to draw it.
#include "rule.h"
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

typedef struct pattern_file {
    cleave_runtime *runtime;
    const char *text; // ASCII, with spaces for blanks, one LF after each line and a zero at the end
    const char *body;
    const char *rule; // to the end of its line, or null
    bool is_rle;
    uint64_t width, height; // as declared, and then as found if that is more

    // Null while it is measured.
    uint32_t *rows; // from the pattern's first
    size_t row_words, left;
} pattern_file;

static char plain_character(unsigned code) {
    if (code == '\t' || code == 0xA0 || code == 0x1A) { // a hard space; the end of a DOS file
        return ' ';
    }
    return (char)(code == '\r' || code == '\n' ? '\n' : code >= ' ' && code <= '~' ? code : '?');
}

// Null if memory runs out. UTF-16 is known by its mark, or by the zero in its first character.
static char *plain_text(const uint8_t *bytes, size_t size) {
    const bool is_little = size >= 2 && (bytes[1] == 0 || (bytes[0] == 0xFF && bytes[1] == 0xFE));
    const bool is_big = size >= 2 && (bytes[0] == 0 || (bytes[0] == 0xFE && bytes[1] == 0xFF));
    const size_t unit = is_little || is_big ? 2 : 1;
    char *text = malloc(size / unit + 2);
    char *end = text;
    unsigned last = 0;
    for (size_t at = size >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
         text && at + unit <= size; at += unit) {
        const unsigned code =
            unit == 1 ? bytes[at] : (unsigned)bytes[at + is_little] << 8 | bytes[at + !is_little];
        if (code != 0xFEFF && !(code == '\n' && last == '\r')) {
            end -= unit == 1 && code == 0xA0 && last == 0xC2;
            *end++ = plain_character(code);
        }
        last = code;
    }
    if (text) {
        memcpy(end, "\n", 2);
    }
    return text;
}

static const char *past(const char *text, const char *characters) {
    return text + strspn(text, characters);
}

static const char *next_line(const char *text) {
    return strchr(text, '\n') + 1;
}

static bool starts_with(const char *text, const char *word) {
    return strncasecmp(text, word, strlen(word)) == 0;
}

static bool is_comment(const char *line) {
    return *past(line, " ") == '#' || *past(line, " ") == '!';
}

static cleave_status refuse_at(const pattern_file *file, const char *at, const char *why) {
    size_t line = 1;
    for (const char *c = file->text; c < at; c++) {
        line += *c == '\n';
    }
    return cleave_fail(file->runtime, CLEAVE_BAD_FILE, "line %zu, at '%.*s': %s", line,
                       (int)MIN(strcspn(at, "\n"), 12), at, why);
}

// The value of `key` if that is what `text` assigns; otherwise null.
static const char *value_of(const char *text, const char *key) {
    const char *sign = starts_with(text, key) ? past(text + strlen(key), " ") : "";
    return *sign == '=' || *sign == ':' ? past(sign + 1, " ") : NULL;
}

// x = 3, y = 3, rule = B3/S23. The rule comes last, since it may have commas of its own.
static cleave_status read_header(pattern_file *file, const char *line) {
    for (; *(line = past(line, " ,")) != '\n' && !value_of(line, "rule");) {
        const char *width = value_of(line, "x");
        const char *value = width ? width : value_of(line, "y");
        if (!value || *value < '0' || *value > '9') {
            return refuse_at(file, line, "the header is not like x = 3, y = 3, rule = B3/S23");
        }
        *(width ? &file->width : &file->height) = clv_life_take_number(&value);
        line = value;
    }
    file->rule = *line == '\n' ? file->rule : value_of(line, "rule");
    file->is_rle = true;
    return CLEAVE_OK;
}

// Reads up to the body.
static cleave_status read_preamble(pattern_file *file) {
    cleave_status status = CLEAVE_OK;
    const char *line = file->text;
    for (; *line && !status; line = next_line(line)) {
        const char *start = past(line, " ");
        if (starts_with(start, "#Life 1.0") || starts_with(start, "[M2]") ||
            starts_with(start, "#MCell")) {
            status = refuse_at(file, start, "this format is not supported; save it as .rle");
        } else if (value_of(start, "x") || value_of(start, "y") || value_of(start, "rule")) {
            status = read_header(file, start);
        } else if (strncmp(start, "#r ", 3) == 0) {
            file->rule = past(start + 3, " ");
        } else if (*start == '!' && value_of(past(start + 1, " "), "rule")) {
            file->rule = value_of(past(start + 1, " "), "rule");
        } else if (*start != '\n' && (file->is_rle ? *start != '#' : !is_comment(start))) {
            break;
        }
    }
    file->body = line;
    file->is_rle |= line[strcspn(line, "$!bB123456789\n")] > '\n';
    if (!status && !*line && !file->is_rle) {
        return cleave_fail(file->runtime, CLEAVE_BAD_FILE, "there is no pattern in it");
    }
    return status;
}

// Brings `run` cells from `x` on to life, or while measuring makes room for them. In a soup no
// branch on the cells could be predicted, so a run of none goes the same way, at the first cell.
static inline void mark(pattern_file *file, uint64_t x, uint64_t y, uint64_t run) {
    x &= 0 - (uint64_t)(run > 0);
    y &= 0 - (uint64_t)(run > 0);
    if (!file->rows) {
        file->width = MAX(file->width, x + run);
        file->height = MAX(file->height, y + (run > 0));
        return;
    }
    uint32_t *row = file->rows + y * file->row_words;
    uint64_t at = file->left + x;
    const uint64_t end = at + run;
    do {
        row[at / 32] |= (uint32_t)(((UINT64_C(1) << MIN(end - at, 32)) - 1) << at % 32);
        at = (at | 31) + 1;
    } while (at < end);
}

enum { IS_DIGIT = 1, IS_RUN = 2, IS_ALIVE = 4 };

// Where states are written . A B, a capital B is the third. Elsewhere it is a b.
static void classify_tags(const char *body, uint8_t kinds[128]) {
    memset(&kinds['0'], IS_DIGIT, 10);
    kinds['b'] = kinds['.'] = IS_RUN;
    kinds['o'] = kinds['A'] = IS_RUN | IS_ALIVE;
    const char first = body[strcspn(body, ".A!")];
    if (first != '.' && first != 'A') {
        kinds['B'] = kinds['b'];
        kinds['O'] = kinds['o'];
    }
}

static const char *fault_in_tag(char tag) {
    return (tag >= 'B' && tag <= 'X') || (tag >= 'p' && tag <= 'y')
               ? "this is a multi-state pattern, and only two states are supported"
               : "a run is b for dead cells, o for live ones or $ for rows";
}

static cleave_status walk_runs(pattern_file *file) {
    uint8_t kinds[128] = {0};
    classify_tags(file->body, kinds);
    uint64_t x = 0;
    uint64_t y = 0;
    uint64_t count = 0;
    const char *at = file->body;
    for (; *at && *at != '!'; at++) {
        const uint64_t kind = kinds[(uint8_t)*at];
        if (kind) {
            const uint64_t run = MAX(count, 1) * (kind / IS_RUN & 1);
            mark(file, x, y, run * (kind / IS_ALIVE));
            x += run;
            count = MIN(10 * count + (*at & 15), UINT32_MAX) * (kind & IS_DIGIT);
        } else if (*at == '$') {
            y += MAX(count, 1);
            x = count = 0;
        } else if (*at == '#') {
            at = next_line(at) - 1;
        } else if (*at != ' ' && *at != '\n') {
            return refuse_at(file, at, fault_in_tag(*at));
        }
    }
    if (!*at && (count || y + (x > 0) < file->height)) {
        return cleave_fail(
            file->runtime, CLEAVE_BAD_FILE,
            "it is cut short, or neither .rle nor .cells: a last row and a ! are missing");
    }
    return CLEAVE_OK;
}

// Such a line would pass for a comment.
static const char *find_row_of_hashes(const char *line) {
    while (*line &&
           !(*line == '#' && strspn(line, "#.") > 1 && *past(past(line, "#."), " ") == '\n')) {
        line = next_line(line);
    }
    return *line ? line : NULL;
}

// A row of dead cells counts toward the pattern's size, and a blank line after the last does not.
static cleave_status walk_rows(pattern_file *file) {
    const char *hashes = find_row_of_hashes(file->text);
    if (hashes) {
        return refuse_at(file, hashes, "live cells are drawn with O, since # starts a comment");
    }
    uint64_t y = 0;
    for (const char *line = file->body; *line; line = next_line(line)) {
        const size_t length = strspn(line, ".Oo*Xx");
        if (is_comment(line)) {
            continue;
        }
        if (*past(line + length, " ") != '\n') {
            return refuse_at(file, line + length, "a row has . for dead cells and O for live ones");
        }
        for (size_t x = 0; x < length; x++) {
            mark(file, x, y, line[x] != '.');
        }
        y++;
        file->width = MAX(file->width, length);
        file->height = MAX(file->height, length ? y : 0);
    }
    return CLEAVE_OK;
}

static cleave_status walk_body(pattern_file *file) {
    return file->is_rle ? walk_runs(file) : walk_rows(file);
}

// A rule given in the file's place leaves the file its torus, unless it names one too.
static cleave_status choose_grid(const pattern_file *file, const cleave_life_source *source,
                                 cleave_life_grid *grid) {
    *grid = (cleave_life_grid){NULL, CLEAVE_LIFE_DEFAULT_SIDE, CLEAVE_LIFE_DEFAULT_SIDE,
                               CLEAVE_LIFE_CONWAY};
    size_t length = file->rule ? strcspn(file->rule, "\n") : 0;
    while (length > 0 && strchr(" ,", file->rule[length - 1])) {
        length--;
    }
    cleave_status status =
        length ? clv_life_parse_rule(file->runtime, file->rule, length, grid) : CLEAVE_OK;
    if (source->rule) {
        status = clv_life_parse_rule(file->runtime, source->rule, strlen(source->rule), grid);
        status = status ? CLEAVE_INVALID : CLEAVE_OK;
    }
    grid->width = source->width ? source->width : grid->width;
    grid->height = source->height ? source->height : grid->height;
    return status;
}

static cleave_status draw_pattern(pattern_file *file, cleave_life_grid *grid) {
    if (file->width > grid->width || file->height > grid->height) {
        return cleave_fail(file->runtime, CLEAVE_OUT_OF_BOUNDS,
                           "the pattern is %.0fx%.0f, which is larger than the %zux%zu grid",
                           (double)file->width, (double)file->height, grid->width, grid->height);
    }
    uint32_t *words = NULL;
    cleave_status status = cleave_life_create(file->runtime, grid);
    if (status || (status = clv_life_acquire(file->runtime, grid, CLEAVE_READ_WRITE, &words))) {
        return status;
    }
    file->row_words = cleave_life_row_words(grid);
    file->rows = words + (grid->height / 2 - (size_t)file->height / 2) * file->row_words;
    file->left = grid->width / 2 - (size_t)file->width / 2;
    status = walk_body(file);
    cleave_buffer_release(grid->cells, CLEAVE_ALL);
    return status;
}

cleave_status cleave_life_read(cleave_runtime *runtime, const cleave_life_source *source,
                               cleave_life_grid *grid) {
    *grid = (cleave_life_grid){0};
    char *text = plain_text(source->text, source->size);
    if (!text) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a pattern");
    }
    pattern_file file = {.runtime = runtime, .text = text};
    cleave_status status = read_preamble(&file);
    status = status ? status : choose_grid(&file, source, grid);
    status = status ? status : walk_body(&file);
    status = status ? status : draw_pattern(&file, grid);
    free(text);
    if (status) {
        cleave_buffer_destroy(grid->cells);
        grid->cells = NULL;
    }
    return status;
}
