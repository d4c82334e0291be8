#include "import/rows.h"

#include "base/ascii.h"
#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool rows_open(struct rows *rows, struct scanner *scanner, const struct layout *layout)
{
    *rows = (struct rows){
        .scanner = scanner, .layout = layout, .key = "", .stamps.format = layout->stamp_format};
    lines_rewind(&scanner->lines);
    rows->readings = calloc(layout->sensors.count, sizeof *rows->readings);
    rows->suffixes = calloc(layout->width, sizeof *rows->suffixes);
    return (rows->readings && rows->suffixes) || fail_out_of_memory(scanner->lines.error);
}

void rows_close(struct rows *rows)
{
    free(rows->readings);
    free(rows->suffixes);
}

static double read_unusual_number(struct rows *rows, size_t index)
{
    const struct column *column = &rows->layout->columns[index];
    const char *cell = rows->scanner->cells[index];
    struct amount amount;
    if (!has_digit(cell))
        return NAN;
    if (!read_amount(cell, rows->layout->decimal_mark, &amount) ||
        (amount.unit.dimension && amount.unit.dimension != slot_dimension(column->slot))) {
        if (is_measure(column))
            incidents_add(&rows->damaged_cells, rows->scanner->lines.number);
        return NAN;
    }
    double scale = amount.unit.dimension ? amount.unit.scale : column->unit.scale;
    double plain;
    struct suffix *suffix = &rows->suffixes[index];
    if (scan_decimal(&cell, &plain) && plain == amount.value && !has_digit(cell) &&
        strlen(cell) < sizeof suffix->text) {
        COPY_STRING(suffix->text, cell);
        suffix->scale = scale;
    }
    return amount.value * scale;
}

static double read_number(struct rows *rows, size_t index)
{
    const char *rest = rows->scanner->cells[index];
    double value;
    if (rows->layout->decimal_mark == '.' && scan_decimal(&rest, &value)) {
        if (!*rest)
            return value * rows->layout->columns[index].unit.scale;
        if (strcmp(rest, rows->suffixes[index].text) == 0)
            return value * rows->suffixes[index].scale;
    }
    return read_unusual_number(rows, index);
}

/* Of two columns for one quantity, the first that has a number counts. */
static void set_value(struct reading *reading, unsigned slot, double value)
{
    if (!(reading->present & BIT(slot)) || isnan(reading->values[slot]))
        reading->values[slot] = value;
    reading->present |= BIT(slot);
}

static void add_throttle_bits(struct reading *reading, unsigned bits)
{
    if (reading->present & BIT(THROTTLE_BITS))
        bits |= (unsigned)reading->values[THROTTLE_BITS];
    reading->values[THROTTLE_BITS] = bits;
    reading->present |= BIT(THROTTLE_BITS);
}

static void read_field(struct rows *rows, const struct column_use *field)
{
    const struct column *column = &rows->layout->columns[field->column];
    struct reading *reading = &rows->readings[field->sensor];
    const char *cell = rows->scanner->cells[field->column];
    if (column->role == ROLE_VALUE) {
        set_value(reading, column->slot, read_number(rows, field->column));
    } else if (column->role == ROLE_THROTTLE_MASK) {
        if (is_digit(*cell))
            add_throttle_bits(reading, strtoull(cell, NULL, 16) & ALL_THROTTLE_REASONS);
    } else if (strcasecmp(cell, "Active") == 0) {
        add_throttle_bits(reading, BIT(column->slot));
    } else if (strcasecmp(cell, "Not Active") == 0) {
        add_throttle_bits(reading, 0);
    }
}

/* What follows a number's whole part, with digits made alike: ".00 W" for "46.19 W". */
static bool same_ending(const char *a, const char *b)
{
    a += strspn(a, "0123456789");
    b += strspn(b, "0123456789");
    if (!*a)
        return false;
    for (; *a && *b; a++, b++)
        if (*a != *b && !(is_digit(*a) && is_digit(*b)))
            return false;
    return *a == *b;
}

/* With no line end to prove it, the last cell is whole only if it is like the one above it. */
static bool looks_whole(const struct rows *rows)
{
    const struct layout *layout = rows->layout;
    const char *cell = rows->scanner->cells[layout->width - 1];
    if (rows->scanner->open_quote)
        return false;
    if (rows->scanner->count > layout->width || strcmp(cell, rows->last_cell) == 0 ||
        same_ending(cell, rows->last_cell))
        return true;
    struct amount amount;
    if (is_measure(&layout->columns[layout->width - 1]))
        return read_amount(cell, layout->decimal_mark, &amount) && amount.unit.dimension;
    return strlen(cell) >= strlen(rows->last_cell);
}

static bool read_time(struct rows *rows)
{
    const struct layout *layout = rows->layout;
    char room[96];
    if (layout->where[ROLE_TIME] != NO_COLUMN)
        return stamps_read(&rows->stamps, stamp_text(rows->scanner, layout, room), &rows->time_ns);
    return rows->has_time || !layout->times_on_own_lines;
}

static bool read_key(struct rows *rows)
{
    const struct layout *layout = rows->layout;
    if (layout->key_column == NO_COLUMN)
        return true;
    rows->key = rows->scanner->cells[layout->key_column];
    /* A lost GPU has "[Unknown Error]" for its UUID. */
    if (!layout->keys_are_numbers)
        return rows->key[0] && rows->key[0] != '[';
    if (is_digit(rows->key[0]) && !rows->key[1])
        return true;
    /* "1.0" is the same device as "1", and "NaN" is none. */
    struct amount amount;
    if (!read_amount(rows->key, layout->decimal_mark, &amount) || amount.value < 0 ||
        amount.value > HIGHEST_INDEX || amount.value != floor(amount.value))
        return false;
    snprintf(rows->key_room, sizeof rows->key_room, "%u", (unsigned char)amount.value);
    rows->key = rows->key_room;
    return true;
}

static bool has_any_number(const struct rows *rows)
{
    for (size_t i = 0; i < rows->layout->sensors.count; i++)
        for (unsigned slot = 0; slot < SLOT_COUNT; slot++)
            if ((rows->readings[i].present & BIT(slot)) && !isnan(rows->readings[i].values[slot]))
                return true;
    return false;
}

/* Where no number vouches for a row, it may be a header or a row of units. */
static bool is_row_of_gaps(const struct rows *rows)
{
    const struct layout *layout = rows->layout;
    if (rows->scanner->lines.number < layout->header_line || hash_header(rows->scanner))
        return false;
    if (layout->where[ROLE_TIME] != NO_COLUMN)
        return true;
    const char *cell = rows->scanner->cells[layout->fields.items[0].column];
    return layout->key_column == NO_COLUMN ? *cell == '[' || strpbrk(cell, "-/")
                                           : has_digit(rows->key);
}

/* dcgmi repeats a GPU's power for each of its MIG instances, under "GPU-I" and "GPU-CI". */
static bool is_of_an_instance(const struct rows *rows)
{
    int column = rows->layout->entity_column;
    return column != NO_COLUMN &&
           strncmp(scanner_cell(rows->scanner, (size_t)column), "GPU-", 4) == 0;
}

static bool read_row(struct rows *rows)
{
    const struct layout *layout = rows->layout;
    const struct scanner *scanner = rows->scanner;
    if (!fits_layout(scanner, layout) || scanner->comment || is_of_an_instance(rows) ||
        (!scanner->ended && !looks_whole(rows)) || !read_time(rows))
        return false;
    /* Above the header, only a time or dmon's many numbers tell a row from a remark. */
    if (scanner->lines.number < layout->header_line && layout->where[ROLE_TIME] == NO_COLUMN &&
        !is_digit(scanner->cells[0][0]))
        return false;
    if (!read_key(rows))
        return false;
    struct incidents damaged_cells = rows->damaged_cells;
    for (size_t i = 0; i < layout->sensors.count; i++)
        rows->readings[i].present = 0;
    for (size_t i = 0; i < layout->fields.count; i++)
        read_field(rows, &layout->fields.items[i]);
    if (!has_any_number(rows) && !is_row_of_gaps(rows)) {
        rows->damaged_cells = damaged_cells;
        return false;
    }
    COPY_STRING(rows->last_cell, scanner->cells[layout->width - 1]);
    return true;
}

/* Rules, code fences, comments and the units under a header say nothing about the readings. */
static bool is_decoration(const struct rows *rows)
{
    const struct scanner *scanner = rows->scanner;
    bool has_text = false;
    bool has_digits = false;
    for (size_t i = 0; i < scanner->filled; i++) {
        has_digits |= has_digit(scanner->cells[i]);
        for (const char *at = scanner->cells[i]; *at && !has_text; at++)
            has_text = is_letter(*at) || is_digit(*at) || *at == '\x7f';
    }
    return scanner->comment || is_of_an_instance(rows) || !has_text ||
           (!has_digits && rows->after_header) ||
           scanner->lines.number <= rows->layout->header_line || (!has_digits && !rows->count);
}

/* Of lines that name power, one that is neither a remark nor the units under a header. */
static bool is_other_header(const struct rows *rows)
{
    const struct scanner *scanner = rows->scanner;
    if (rows->after_header)
        return false;
    if (scanner->separator == ' ')
        return scanner->filled == rows->layout->width;
    return scanner->filled > 1 && 2 * scanner->filled > rows->layout->width;
}

static void pass_over(struct rows *rows)
{
    struct scanner *scanner = rows->scanner;
    const struct layout *layout = rows->layout;
    int64_t line = scanner->lines.number;
    if (layout->times_on_own_lines && scanner->filled == 1 && scanner->ended &&
        stamps_read(&rows->stamps, scanner->cells[0], &rows->time_ns)) {
        rows->has_time = true;
        return;
    }
    if (!scanner->ended) {
        if (!is_decoration(rows))
            incidents_add(&rows->cut_lines, line);
        return;
    }
    uint64_t hash = line > layout->header_line ? hash_header(scanner) : 0;
    if (line == layout->header_line || (hash && hash == layout->header_hash)) {
        rows->after_header = true;
    } else if (hash && rows->count && is_other_header(rows)) {
        scanner_fail(scanner, line,
                     "this header names other columns than the rows above it have; split the file "
                     "here, and report on each part");
    } else if (!is_decoration(rows) && !(hash && rows->after_header)) {
        incidents_add(&rows->damaged_lines, line);
        rows->after_damage = true;
    }
}

bool rows_next(struct rows *rows)
{
    rows->after_header = rows->after_damage = false;
    while (scanner_next(rows->scanner)) {
        if (read_row(rows)) {
            rows->count++;
            return true;
        }
        pass_over(rows);
    }
    return false;
}

double reading_power_w(const struct reading *reading)
{
    static const unsigned slots[] = {INSTANT_POWER_W, POWER_W, AVERAGE_POWER_W};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if ((reading->present & BIT(slots[i])) && !isnan(reading->values[slots[i]]))
            return reading->values[slots[i]];
    return NAN;
}

void note_skipped_lines(const struct incidents *lines, struct notes *notes)
{
    if (lines->count)
        notes_add(notes, "lines_skipped",
                  "Lines of the log that are not whole rows were skipped: %lld, from line %lld.",
                  (long long)lines->count, (long long)lines->first_line);
}

void rows_add_notes(const struct rows *rows, struct notes *notes)
{
    if (rows->cut_lines.count)
        notes_add(notes, "last_line_cut",
                  "The log's last line (%lld) has no line end and may be cut short, so it was "
                  "dropped.",
                  (long long)rows->cut_lines.first_line);
    note_skipped_lines(&rows->damaged_lines, notes);
    if (rows->damaged_cells.count)
        notes_add(notes, "cells_unreadable",
                  "Cells of power or energy that are not numbers count as gaps: %lld, from line "
                  "%lld.",
                  (long long)rows->damaged_cells.count, (long long)rows->damaged_cells.first_line);
}
