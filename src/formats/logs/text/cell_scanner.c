#include "formats/logs/text/cell_scanner.h"

#include "base/array.h"
#include "base/ascii.h"
#include "formats/logs/cells/timestamps.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SNIFFED_LINES 200

/* Rarest first, since commas and spaces also occur inside numbers and dates. */
static const char separators[] = {';', '\t', '|', ',', ' '};

static bool is_padding(char character, char separator)
{
    return character == ' ' || (character == '\t' && separator != '\t');
}

static bool is_no_break_space(const char *at)
{
    return at[0] == '\xc2' && at[1] == '\xa0';
}

static char *skip_padding(char *at, char separator)
{
    while (is_padding(*at, separator) || is_no_break_space(at))
        at += is_no_break_space(at) ? 2 : 1;
    return at;
}

static void trim(const char *cell, char *end)
{
    while ((end > cell && is_padding(end[-1], 0)) ||
           (end - cell >= 2 && is_no_break_space(end - 2)))
        end -= is_padding(end[-1], 0) ? 1 : 2;
    *end = '\0';
}

/* Among spaces, "W" after "46.19" and "[W]" after "power.draw" are not cells of their own. */
static bool is_trailing_unit(const char *cell, const char *word)
{
    if (!is_digit(*cell) && strncmp(cell, "N/A ", 4) != 0)
        return *cell != '#' && (*word == '(' || (*word == '[' && is_lower(*cell)));
    if (strncmp(word, "\xc2\xb0", 2) == 0 || *word == '\xb0')
        return true; /* degrees, in UTF-8 and in Latin-1 */
    char lower[8] = {0};
    for (size_t i = 0; i + 1 < sizeof lower && word[i] && !strchr(" \t/", word[i]); i++)
        lower[i] = to_lower(word[i]);
    return !is_digit(*word) && find_unit(lower).dimension != DIMENSION_NONE;
}

static char *find_cell_end(char *cell, char separator)
{
    if (separator != ' ')
        return strchrnul(cell, separator);
    char *at = cell + strcspn(cell, " \t");
    if (is_digit(*cell) && at[-1] == '/') { /* amd-smi pads a fraction: "0.5/  8.0 GB" */
        at = skip_padding(at, ' ');
        at += strcspn(at, " \t");
    }
    char *next = skip_padding(at, ' ');
    return at > cell && is_trailing_unit(cell, next) ? next + strcspn(next, " \t") : at;
}

/* Moves the quoted text to `cell`, where its quote was. Returns what follows the closing quote. */
static char *unquote(struct scanner *scanner, char *cell, char **end)
{
    char *at = skip_padding(cell + 1, 0);
    *end = cell;
    while (*at && (*at != '"' || *++at == '"'))
        *(*end)++ = *at++;
    scanner->open_quote = !*at && at[-1] != '"';
    return at;
}

/* Returns where the next cell begins, or NULL after the last. */
static char *take_cell(struct scanner *scanner, char *at)
{
    char *cell = skip_padding(at, scanner->separator);
    char *end;
    if (*cell == '=' && cell[1] == '"')
        cell++; /* how a spreadsheet is told to leave a cell as text */
    if (*cell == '"') {
        char *rest = unquote(scanner, cell, &end);
        at = find_cell_end(rest, scanner->separator);
        memmove(end, rest, (size_t)(at - rest));
        end += at - rest;
    } else {
        at = end = find_cell_end(cell, scanner->separator);
    }
    bool last = *at == '\0';
    trim(cell, end);
    if (scanner->separator != ' ' || (*cell && strcmp(cell, "#") != 0))
        scanner->cells[scanner->count++] = cell;
    if (*cell)
        scanner->filled = scanner->count;
    return last ? NULL : at + 1;
}

/*
 * As take_cell(), at half the cost, for the row's first cells that have no quotes and at most one
 * space of padding. In a tool's own log that is all of them. It searches the line and not the copy,
 * since a wide load of bytes that were just stored has to wait.
 */
static char *take_plain_cells(struct scanner *scanner, size_t length)
{
    const char *line = scanner->lines.line;
    char *text = scanner->text;
    char separator = scanner->separator;
    size_t count = 0;
    size_t from = 0;
    while (from < length && count < MAX_COLUMNS) {
        char *cell = text + from + (line[from] == ' ');
        const char *found = memchr(line + from, separator, length - from);
        size_t end = found ? (size_t)(found - line) : length;
        if ((!is_digit(*cell) && !is_letter(*cell)) || line[end - 1] <= ' ' || line[end - 1] > '~')
            break;
        text[end] = '\0';
        scanner->cells[count++] = cell;
        from = end + 1;
    }
    scanner->count = scanner->filled = count;
    return from <= length ? text + from : NULL;
}

/* False if there are too many cells. */
static bool split(struct scanner *scanner, size_t length)
{
    memcpy(scanner->text, scanner->lines.line, length);
    scanner->text[length] = '\0';
    scanner->count = scanner->filled = 0;
    scanner->comment = *skip_padding(scanner->text, 0) == '#';
    scanner->open_quote = false;
    char *at = scanner->separator == ' ' ? scanner->text : take_plain_cells(scanner, length);
    while (at && scanner->count < MAX_COLUMNS)
        at = take_cell(scanner, at);
    return !at;
}

static bool has_value(const struct scanner *scanner)
{
    for (size_t i = 0; i < scanner->filled; i++)
        if (is_value(scanner->cells[i]))
            return true;
    return false;
}

/* A header may be padded with NULs, in place of a line end. In a row they are damage. */
static void end_padded_header(struct scanner *scanner)
{
    struct lines *lines = &scanner->lines;
    const char *nul = memchr(lines->line, NUL_STAND_IN, lines->length);
    if (nul && split(scanner, (size_t)(nul - lines->line)) && scanner->filled > 1 &&
        !has_value(scanner))
        lines_end_at_nuls(lines, nul);
}

static int count_rows_with_values(struct scanner *scanner)
{
    int rows = 0;
    while (scanner->lines.number < SNIFFED_LINES && lines_next(&scanner->lines)) {
        split(scanner, scanner->lines.length);
        rows += scanner->count > 1 && has_value(scanner);
    }
    lines_rewind(&scanner->lines);
    return rows;
}

static void find_separator(struct scanner *scanner)
{
    int rows[COUNT_OF(separators)];
    int most = 0;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        scanner->separator = separators[i];
        rows[i] = count_rows_with_values(scanner);
        most = rows[i] > most ? rows[i] : most;
    }
    scanner->separator = ',';
    for (size_t i = COUNT_OF(separators); i-- > 0;)
        if (rows[i] > 0 && 5 * rows[i] >= 2 * most)
            scanner->separator = separators[i];
}

bool scanner_open(struct scanner *scanner, int fd, const char *name, const char *encoding,
                  struct error *error)
{
    *scanner = (struct scanner){0};
    if (!lines_open(&scanner->lines, fd, name, encoding, error))
        return false;
    scanner->text = calloc(MAX_LINE_BYTES + CELL_SLACK_BYTES, 1);
    if (!scanner->text)
        return fail_out_of_memory(error);
    find_separator(scanner);
    return !scanner->lines.failed;
}

void scanner_close(struct scanner *scanner)
{
    lines_close(&scanner->lines);
    free(scanner->text);
}

bool scanner_next(struct scanner *scanner)
{
    while (lines_next(&scanner->lines)) {
        if (scanner->lines.has_nuls)
            end_padded_header(scanner);
        if (!split(scanner, scanner->lines.length))
            return scanner_fail(scanner, scanner->lines.number,
                                "it has more than %d columns; keep only those of time, device and "
                                "power",
                                MAX_COLUMNS);
        if (scanner->filled > 0)
            return true;
    }
    return false;
}

bool scanner_may_be_row(const struct scanner *scanner, size_t width)
{
    if (is_digit(scanner->cells[0][0]))
        return true;
    /* Among spaces, any sentence with a number in it has a value. */
    return (scanner->separator != ' ' || scanner->filled == width) && has_value(scanner);
}

bool scanner_fail(struct scanner *scanner, int64_t line, const char *format, ...)
{
    if (scanner->lines.failed)
        return false; /* the first cause is the true one */
    scanner->lines.failed = true;
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    if (line == 0)
        return fail(scanner->lines.error, "%s: %s", scanner->lines.name, cause.message);
    return fail(scanner->lines.error, "%s, line %lld: %s", scanner->lines.name, (long long)line,
                cause.message);
}
