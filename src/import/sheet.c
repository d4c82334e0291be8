#include "import/sheet.h"

#include "base/array.h"
#include "import/amount.h"
#include "import/ascii.h"
#include "import/stamps.h"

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
    for (;;) {
        if (is_padding(*at, separator))
            at++;
        else if (is_no_break_space(at))
            at += 2;
        else
            return at;
    }
}

static void trim(const char *cell, char *end)
{
    for (;;) {
        if (end > cell && is_padding(end[-1], 0))
            end--;
        else if (end - cell >= 2 && is_no_break_space(end - 2))
            end -= 2;
        else
            break;
    }
    *end = '\0';
}

/* Among spaces, "W" after "46.19" and "[W]" after "power.draw" are not cells of their own. */
static bool is_trailing_unit(const char *cell, const char *word)
{
    if (!is_digit(*cell))
        return *cell != '#' && (*word == '(' || (*word == '[' && is_lower(*cell)));
    char lower[8] = {0};
    for (size_t i = 0; i + 1 < sizeof lower && word[i] && !is_padding(word[i], ' '); i++)
        lower[i] = to_lower(word[i]);
    return !is_digit(*word) && find_unit(lower).dimension != DIMENSION_NONE;
}

static char *find_cell_end(char *cell, char separator)
{
    char *at = cell;
    if (separator != ' ') {
        while (*at != separator && *at)
            at++;
        return at;
    }
    at += strcspn(at, " \t");
    char *next = skip_padding(at, ' ');
    return at > cell && is_trailing_unit(cell, next) ? next + strcspn(next, " \t") : at;
}

/* Moves the quoted text to `cell`, where its quote was. Returns what follows the closing quote. */
static char *unquote(struct sheet *sheet, char *cell, char **end)
{
    char *at = skip_padding(cell + 1, 0);
    *end = cell;
    while (*at && (*at != '"' || *++at == '"'))
        *(*end)++ = *at++;
    sheet->open_quote = !*at && at[-1] != '"';
    return at;
}

/* Returns where the next cell begins, or NULL after the last. */
static char *take_cell(struct sheet *sheet, char *at)
{
    char *cell = skip_padding(at, sheet->separator);
    char *end;
    if (*cell == '=' && cell[1] == '"')
        cell++; /* how a spreadsheet is told to leave a cell as text */
    if (*cell == '"') {
        char *rest = unquote(sheet, cell, &end);
        at = find_cell_end(rest, sheet->separator);
        memmove(end, rest, (size_t)(at - rest));
        end += at - rest;
    } else {
        at = end = find_cell_end(cell, sheet->separator);
    }
    bool last = *at == '\0';
    trim(cell, end);
    if (sheet->separator != ' ' || (*cell && strcmp(cell, "#") != 0))
        sheet->cells[sheet->count++] = cell;
    if (*cell)
        sheet->filled = sheet->count;
    return last ? NULL : at + 1;
}

/* False if there are too many cells. */
static bool split(struct sheet *sheet, const struct line *line)
{
    memcpy(sheet->text, line->bytes, line->length);
    sheet->text[line->length] = '\0';
    sheet->count = sheet->filled = 0;
    sheet->comment = *skip_padding(sheet->text, 0) == '#';
    sheet->ended = line->ended;
    sheet->open_quote = false;
    char *at = sheet->text;
    while (at && sheet->count < MAX_COLUMNS)
        at = take_cell(sheet, at);
    return !at;
}

bool is_value(const char *cell)
{
    double scale_s;
    return has_digit(cell) && stamp_form_of(cell, '.', &scale_s) != STAMP_NONE;
}

static int count_rows_with_values(struct sheet *sheet)
{
    int rows = 0;
    struct line line;
    while (sheet->lines.number < SNIFFED_LINES && lines_next(&sheet->lines, &line)) {
        split(sheet, &line);
        bool found = false;
        for (size_t i = 0; !found && sheet->count > 1 && i < sheet->count; i++)
            found = is_value(sheet->cells[i]);
        rows += found;
    }
    lines_rewind(&sheet->lines);
    return rows;
}

static void find_separator(struct sheet *sheet)
{
    int rows[COUNT_OF(separators)];
    int most = 0;
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        sheet->separator = separators[i];
        rows[i] = count_rows_with_values(sheet);
        most = rows[i] > most ? rows[i] : most;
    }
    sheet->separator = ',';
    for (size_t i = COUNT_OF(separators); i-- > 0;)
        if (rows[i] > 0 && 5 * rows[i] >= 2 * most)
            sheet->separator = separators[i];
}

bool sheet_open(struct sheet *sheet, int fd, const char *name, struct error *error)
{
    *sheet = (struct sheet){0};
    if (!lines_open(&sheet->lines, fd, name, error))
        return false;
    sheet->cells = calloc(MAX_COLUMNS, sizeof *sheet->cells);
    sheet->text = malloc(MAX_LINE_BYTES + 1);
    if (!sheet->cells || !sheet->text)
        return fail_out_of_memory(error);
    find_separator(sheet);
    return !sheet->lines.failed;
}

void sheet_close(struct sheet *sheet)
{
    lines_close(&sheet->lines);
    free((void *)sheet->cells);
    free(sheet->text);
}

bool sheet_next(struct sheet *sheet)
{
    struct line line;
    while (lines_next(&sheet->lines, &line)) {
        if (!split(sheet, &line))
            return sheet_fail(sheet, sheet->lines.number,
                              "it has more than %d columns; keep only those of time, device and "
                              "power",
                              MAX_COLUMNS);
        if (sheet->filled > 0)
            return true;
    }
    return false;
}

bool sheet_fail(struct sheet *sheet, int64_t line, const char *format, ...)
{
    if (sheet->lines.failed)
        return false; /* the first cause is the true one */
    sheet->lines.failed = true;
    struct error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    if (line == 0)
        return fail(sheet->lines.error, "%s: %s", sheet->lines.name, cause.message);
    return fail(sheet->lines.error, "%s, line %lld: %s", sheet->lines.name, (long long)line,
                cause.message);
}
