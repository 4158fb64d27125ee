#include "matrix_market.h"

#include "errors.h"
#include "parse.h"
#include "tiled_matrix.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

#define REFUSE(file, format, ...) FAIL("%s:%zu: " format, (file)->path, (file)->line, __VA_ARGS__)
#define MALFORMED(file, format, ...) REFUSE(file, "malformed file: " format, __VA_ARGS__)

/* ---- Lines and words ------------------------------------------------------------------------- */

static const char blanks[] = " \t\r\n\f\v";

static bool check_is_one_line(const struct matrix_market *file, size_t length)
{
    if (strlen(file->text) != length)
        return MALFORMED(file, "%s", "not plain text; unpack it, or save it as ASCII or UTF-8");
    const char *tail = file->text + strcspn(file->text, "\r");
    return tail[strspn(tail, blanks)] == '\0' ||
           MALFORMED(file, "%s", "a line ends in CR alone; save it with LF or CRLF line ends");
}

/* A no-break space or a control code cannot be seen in a message that quotes its word. */
static bool check_is_ascii(const struct matrix_market *file, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (!isgraph(*byte) && !isspace(*byte))
            return MALFORMED(file, "byte 0x%02X is not printable ASCII, and not in a comment",
                             *byte);
    return true;
}

static void split_words(struct matrix_market *file, char *text)
{
    char *rest;
    for (char *word = strtok_r(text, blanks, &rest); word; word = strtok_r(NULL, blanks, &rest)) {
        if (file->word_count < MATRIX_MARKET_MAX_WORDS)
            file->word[file->word_count] = word;
        file->word_count++;
    }
}

/* Moves to the next line that has words before any of the comment marks. */
static bool next_line(struct matrix_market *file, const char *comment_marks)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    file->word_count = 0;
    while (file->word_count == 0) {
        ssize_t length = getline(&file->text, &file->text_capacity, file->stream);
        if (length < 0)
            return feof(file->stream) || FAIL("cannot read %s: %s", file->path, strerror(errno));
        file->line++;

        char *text = file->text;
        if (!check_is_one_line(file, (size_t)length))
            return false;
        if (file->line == 1 && strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
            text += strlen(byte_order_mark);
        text[strcspn(text, comment_marks)] = '\0';
        if (!check_is_ascii(file, text))
            return false;
        split_words(file, text);
    }
    return true;
}

static bool expect_words(const struct matrix_market *file, size_t count, const char *form)
{
    return file->word_count == count ||
           MALFORMED(file, "expected '%s' but found %zu field%s", form, file->word_count,
                     file->word_count == 1 ? "" : "s");
}

static bool is(const char *word, const char *keyword)
{
    return strcasecmp(word, keyword) == 0;
}

/* ---- Header and size ------------------------------------------------------------------------- */

static bool parse_format(struct matrix_market *file, const char *word)
{
    file->is_array = is(word, "array");
    return file->is_array || is(word, "coordinate") ||
           MALFORMED(file, "the format is '%.40s', not 'coordinate' or 'array'", word);
}

static bool parse_field(struct matrix_market *file, const char *word)
{
    if (is(word, "pattern"))
        return REFUSE(file, "a '%s' matrix has no values to factor", word);
    if (is(word, "complex"))
        return REFUSE(file, "the matrix is '%s', and only real ones are supported", word);
    file->is_integer = is(word, "integer");
    return file->is_integer || is(word, "real") || is(word, "double") ||
           MALFORMED(file, "the field is '%.40s', not 'real' or 'integer'", word);
}

static bool parse_symmetry(struct matrix_market *file, const char *word)
{
    if (is(word, "skew-symmetric"))
        return REFUSE(file, "the matrix is not symmetric but '%s'", word);
    file->is_general = is(word, "general");
    return file->is_general || is(word, "symmetric") || is(word, "hermitian") ||
           MALFORMED(file, "the symmetry is '%.40s', not 'symmetric' or 'general'", word);
}

static bool read_header(struct matrix_market *file)
{
    static const char form[] = "%%MatrixMarket matrix FORMAT FIELD SYMMETRY";
    if (!next_line(file, ""))
        return false;
    if (file->word_count == 0)
        return FAIL("%s: malformed file: it is empty", file->path);
    /* A banner that went through printf has lost one of its percent signs. */
    if (!is(file->word[0], "%%MatrixMarket") && !is(file->word[0], "%MatrixMarket"))
        return MALFORMED(file, "a Matrix Market file starts with '%s'", form);
    if (!expect_words(file, 5, form))
        return false;
    if (!is(file->word[1], "matrix"))
        return MALFORMED(file, "the object is '%.40s', not 'matrix'", file->word[1]);
    return parse_format(file, file->word[2]) && parse_field(file, file->word[3]) &&
           parse_symmetry(file, file->word[4]);
}

static bool parse_whole(const struct matrix_market *file, const char *word, const char *what,
                        size_t *number)
{
    return parse_count(word, number) || MALFORMED(file, "'%.40s' is not a valid %s", word, what);
}

static bool read_size(struct matrix_market *file)
{
    size_t rows, columns;
    if (!next_line(file, "%"))
        return false;
    if (file->word_count == 0)
        return MALFORMED(file, "%s", "it ends before the size of the matrix");
    if (!(file->is_array ? expect_words(file, 2, "ROWS COLUMNS")
                         : expect_words(file, 3, "ROWS COLUMNS ENTRIES")) ||
        !parse_whole(file, file->word[0], "number of rows", &rows) ||
        !parse_whole(file, file->word[1], "number of columns", &columns))
        return false;

    if (rows != columns)
        return REFUSE(file, "the matrix is not square, so not symmetric: it is %.40s by %.40s",
                      file->word[0], file->word[1]);
    if (rows < 1 || rows > MAX_ORDER)
        return REFUSE(file, "the order is %.40s, and must be from 1 to %d", file->word[0],
                      MAX_ORDER);
    file->order = rows;
    if (!file->is_array)
        return parse_whole(file, file->word[2], "number of entries", &file->entry_count);
    file->entry_count = file->is_general ? rows * rows : rows * (rows + 1) / 2;
    return true;
}

bool matrix_market_open(struct matrix_market *file, const char *path)
{
    *file = (struct matrix_market){.path = path, .stream = fopen(path, "r")};
    if (!file->stream)
        return FAIL("cannot read %s: %s", path, strerror(errno));
    return read_header(file) && read_size(file);
}

void matrix_market_close(struct matrix_market *file)
{
    if (file->stream)
        fclose(file->stream);
    free(file->text);
    *file = (struct matrix_market){0};
}

/* ---- Entries --------------------------------------------------------------------------------- */

static bool parse_index(const struct matrix_market *file, const char *word, const char *what,
                        uint32_t *index)
{
    size_t number;
    if (!parse_whole(file, word, what, &number))
        return false;
    if (number < 1 || number > file->order)
        return MALFORMED(file, "%s %.40s is out of range: indices run from 1 to %zu", what, word,
                         file->order);
    *index = (uint32_t)(number - 1);
    return true;
}

static bool parse_value(const struct matrix_market *file, char *word, double *value)
{
    char *end;
    *value = strtod(word, &end);
    if (*end == 'D' || *end == 'd') { /* Fortran's exponent */
        char *mark = end, letter = *mark;
        *mark = 'e';
        *value = strtod(word, &end);
        *mark = letter;
    }
    if (*end != '\0')
        return MALFORMED(file, "'%.40s' is not a number such as -1.25e3", word);
    if (!isfinite(*value))
        return MALFORMED(file, "'%.40s' is not finite in double precision", word);
    if (file->is_integer && *value != trunc(*value))
        return MALFORMED(file, "'%.40s' is not an integer, as the header says it is", word);
    return true;
}

static bool read_coordinate_entry(struct matrix_market *file, struct entries *entries)
{
    struct entry entry = {.line = file->line};
    return expect_words(file, 3, "ROW COLUMN VALUE") &&
           parse_index(file, file->word[0], "row", &entry.row) &&
           parse_index(file, file->word[1], "column", &entry.column) &&
           parse_value(file, file->word[2], &entry.value) && entries_append(entries, entry);
}

/* An array runs down each column in turn: from the top, or if symmetric from the diagonal. */
static bool read_array_entry(struct matrix_market *file, struct entries *entries)
{
    struct entry entry = {.line = file->line};
    if (entries->count > 0) {
        const struct entry *previous = &entries->items[entries->count - 1];
        entry.row = previous->row + 1;
        entry.column = previous->column;
    }
    if (entry.row == file->order) {
        entry.column++;
        entry.row = file->is_general ? 0 : entry.column;
    }
    return expect_words(file, 1, "VALUE") && parse_value(file, file->word[0], &entry.value) &&
           entries_append(entries, entry);
}

bool matrix_market_read(struct matrix_market *file, struct entries *entries)
{
    *entries = (struct entries){
        .path = file->path,
        .order = file->order,
        .both_triangles = file->is_general,
    };
    while (entries->count < file->entry_count) {
        if (!next_line(file, "%"))
            return false;
        if (file->word_count == 0)
            return MALFORMED(file, "too few entries: it ends after %zu of %zu", entries->count,
                             file->entry_count);
        if (!(file->is_array ? read_array_entry : read_coordinate_entry)(file, entries))
            return false;
    }
    return next_line(file, "%") &&
           (file->word_count == 0 ||
            MALFORMED(file, "too many entries: the size line calls for %zu", file->entry_count));
}
