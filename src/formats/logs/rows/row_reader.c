#include "formats/logs/rows/row_reader.h"

#include "base/ascii.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/logs/known_formats.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Idle graphics or cores round to 0.00, which must not pass for a counter that is stuck. */
#define IDLE_PART_J 1e-6

void rows_begin(struct row_reader *rows, struct scanner *scanner, const struct log_layout *layout)
{
    memset(rows, 0, sizeof *rows); /* a literal of this size might be built on the stack */
    rows->scanner = rows->named.scanner = scanner;
    rows->layout = rows->named.layout = layout;
    rows->key = "";
    rows->times.format = layout->time_format;
    lines_rewind(&scanner->lines);
    for (size_t i = 0; i < layout->width; i++) {
        const struct log_column *column = &layout->columns[i];
        if (column->sensor != NO_SENSOR)
            rows->readers[rows->reader_count++] =
                (struct column_reader){i, column, .reading = &rows->readings[column->sensor]};
    }
}

static double read_unusual_number(struct row_reader *rows, struct column_reader *reader,
                                  const char *cell)
{
    struct cell_number number;
    if (!has_digit(cell))
        return NAN;
    if (!read_cell_number(cell, rows->layout->decimal_mark, &number) ||
        (number.unit.dimension && number.unit.dimension != reader->column->unit.dimension)) {
        if (is_measure(reader->column))
            incidents_add(&rows->damaged_cells, rows->scanner->lines.number);
        return NAN;
    }
    double scale = number.unit.dimension ? number.unit.scale : reader->column->unit.scale;
    double plain;
    if (scan_decimal(&cell, &plain) && plain == number.value && !has_digit(cell) &&
        strlen(cell) < sizeof reader->suffix) {
        COPY_STRING(reader->suffix, cell);
        reader->suffix_scale = scale;
    }
    return number.value * scale;
}

static inline double read_number(struct row_reader *rows, struct column_reader *reader,
                                 const char *cell)
{
    const char *rest = cell;
    double value;
    if (rows->layout->decimal_mark == '.' &&
        (scan_plain_decimal(&rest, &value) || scan_decimal(&rest, &value))) {
        if (!*rest)
            return value * reader->column->unit.scale;
        if (strcmp(rest, reader->suffix) == 0)
            return value * reader->suffix_scale;
    }
    return read_unusual_number(rows, reader, cell);
}

/* Of two columns for one quantity, the first that has a number counts. */
static void set_value(struct log_reading *reading, unsigned slot, double value)
{
    if (!(reading->present & BIT(slot)) || isnan(reading->values[slot]))
        reading->values[slot] = value;
    reading->present |= BIT(slot);
}

/* Adds to the reasons that the row's other columns give. False if the cell does not say. */
static bool read_throttling(const struct column_reader *reader, const char *cell)
{
    const struct log_column *column = reader->column;
    bool is_mask = column->role == ROLE_THROTTLE_MASK;
    bool is_active = !is_mask && strcasecmp(cell, "Active") == 0;
    if (is_mask ? !is_digit(*cell) : !is_active && strcasecmp(cell, "Not Active") != 0)
        return false;
    unsigned bits = is_active ? column->throttle_reasons : 0;
    if (is_mask)
        bits = strtoull(cell, NULL, 16) & column->throttle_reasons;
    if (reader->reading->present & BIT(column->slot))
        bits |= (unsigned)reader->reading->values[column->slot];
    reader->reading->values[column->slot] = bits;
    reader->reading->present |= BIT(column->slot);
    return true;
}

/* Fills the readings, and returns whether any of them is known. */
static bool read_fields(struct row_reader *rows)
{
    for (size_t i = 0; i < rows->layout->sensor_count; i++)
        rows->readings[i].present = 0;
    char **cells = rows->scanner->cells;
    struct column_reader *end = rows->readers + rows->reader_count;
    bool any_known = false;
    for (struct column_reader *reader = rows->readers; reader < end; reader++) {
        unsigned slot = reader->column->slot;
        if (reader->column->role == ROLE_VALUE) {
            double value = read_number(rows, reader, cells[reader->index]);
            set_value(reader->reading, slot, value);
            any_known |= !isnan(value);
        } else {
            any_known |= read_throttling(reader, cells[reader->index]);
        }
    }
    return any_known;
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
static bool looks_whole(const struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    const char *cell = rows->scanner->cells[layout->width - 1];
    if (rows->scanner->open_quote)
        return false;
    if (rows->scanner->count > layout->width || strcmp(cell, rows->last_cell) == 0 ||
        same_ending(cell, rows->last_cell))
        return true;
    struct cell_number number;
    if (is_measure(&layout->columns[layout->width - 1]))
        return read_cell_number(cell, layout->decimal_mark, &number) && number.unit.dimension;
    return strlen(cell) >= strlen(rows->last_cell);
}

static bool read_time(struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    char room[96];
    if (layout->where[ROLE_TIME] != NO_COLUMN)
        return read_timestamp(&rows->times, timestamp_text(rows->scanner, layout, room),
                              &rows->time_ns);
    return rows->has_time || !layout->times_on_own_lines;
}

static bool read_key(struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    if (layout->key_column == NO_COLUMN)
        return true;
    rows->key = rows->scanner->cells[layout->key_column];
    /* A lost GPU has "[Unknown Error]" for its UUID. */
    if (!layout->keys_are_numbers)
        return rows->key[0] && rows->key[0] != '[';
    if (is_digit(rows->key[0]) && !rows->key[1])
        return true;
    /* "1.0" is the same device as "1", and "NaN" is none. */
    struct cell_number number;
    if (!read_cell_number(rows->key, layout->decimal_mark, &number) || number.value < 0 ||
        number.value > HIGHEST_INDEX || number.value != floor(number.value))
        return false;
    snprintf(rows->key_room, sizeof rows->key_room, "%u", (unsigned char)number.value);
    rows->key = rows->key_room;
    return true;
}

/* A row with no readings may be a gap in them, or else a header or a row of units. */
static bool is_row_of_gaps(const struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    if (rows->scanner->lines.number < layout->header_line || hash_header(rows->scanner))
        return false;
    if (layout->where[ROLE_TIME] != NO_COLUMN)
        return true;
    const char *cell = rows->scanner->cells[layout->first_measure];
    return layout->key_column == NO_COLUMN ? *cell == '[' || strpbrk(cell, "-/")
                                           : has_digit(rows->key);
}

static bool is_of_skipped_entity(const struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    if (!layout->skipped_entity)
        return false;
    const char *kind = scanner_cell(rows->scanner, layout->entity_column);
    if (!layout->stand_in_kind || strcmp(kind, layout->stand_in_kind) != 0)
        return strncmp(kind, layout->skipped_entity, strlen(layout->skipped_entity)) == 0;
    unsigned long number =
        strtoul(scanner_cell(rows->scanner, layout->entity_column + 1), NULL, 10);
    return number > HIGHEST_INDEX || !channel_set_has(&layout->stand_ins, (unsigned)number);
}

static bool read_row(struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    const struct scanner *scanner = rows->scanner;
    if (!fits_layout(scanner, layout) || scanner->comment || is_of_skipped_entity(rows) ||
        (!scanner->lines.ended && !looks_whole(rows)) || !read_time(rows))
        return false;
    /* Above the header, only a time or dmon's many numbers tell a row from a remark. */
    if (scanner->lines.number < layout->header_line && layout->where[ROLE_TIME] == NO_COLUMN &&
        !is_digit(scanner->cells[0][0]))
        return false;
    if (!read_key(rows))
        return false;
    struct incidents damaged_cells = rows->damaged_cells;
    if (!read_fields(rows) && !is_row_of_gaps(rows)) {
        rows->damaged_cells = damaged_cells;
        return false;
    }
    memcpy(rows->last_cell, scanner->cells[layout->width - 1], sizeof rows->last_cell - 1);
    return true;
}

/* Rules, code fences, comments and the units under a header say nothing about the readings. */
static bool is_decoration(const struct row_reader *rows)
{
    const struct scanner *scanner = rows->scanner;
    bool has_text = false;
    bool has_digits = false;
    for (size_t i = 0; i < scanner->filled; i++) {
        has_digits |= has_digit(scanner->cells[i]);
        for (const char *at = scanner->cells[i]; *at && !has_text; at++)
            has_text = is_letter(*at) || is_digit(*at) || *at == '\x7f';
    }
    return scanner->comment || is_of_skipped_entity(rows) || !has_text ||
           (!has_digits && rows->after_header) ||
           scanner->lines.number <= rows->layout->header_line || (!has_digits && !rows->count);
}

/* Of lines that name power, one that is neither a remark nor the units under a header. */
static bool is_other_header(const struct row_reader *rows)
{
    const struct scanner *scanner = rows->scanner;
    if (rows->after_header)
        return false;
    if (scanner->separator == ' ')
        return scanner->filled == rows->layout->width;
    return scanner->filled > 1 && 2 * scanner->filled > rows->layout->width;
}

static void pass_over(struct row_reader *rows)
{
    struct scanner *scanner = rows->scanner;
    const struct log_layout *layout = rows->layout;
    int64_t line = scanner->lines.number;
    if (layout->times_on_own_lines && scanner->filled == 1 && scanner->lines.ended &&
        read_timestamp(&rows->times, scanner->cells[0], &rows->time_ns)) {
        rows->has_time = true;
        return;
    }
    if (!scanner->lines.ended) {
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
        rows->remark_count += !scanner_may_be_row(scanner, layout->width);
        rows->after_damage = true;
    }
}

/* Columns of one sensor, such as perf's for each CPU, add up. `step_s` is NaN if it is not known.
 */
static void read_named_fields(struct row_reader *rows, double step_s)
{
    for (size_t i = 0; i < rows->layout->sensor_count; i++)
        rows->readings[i].present = 0;
    for (size_t i = 0; i < rows->reader_count; i++) {
        struct column_reader *reader = &rows->readers[i];
        struct log_reading *reading = reader->reading;
        unsigned slot = reader->column->slot;
        double value = read_number(rows, reader, rows->named.cells[reader->index]);
        if (slot == STEP_ENERGY_J && rows->count == 0)
            value = 0; /* only marks where the next interval begins */
        else if (slot == STEP_ENERGY_J &&
                 (reader->column->unit.dimension == DIMENSION_POWER || isnan(step_s)))
            value *= step_s;
        if (slot == STEP_ENERGY_J && value == 0 && reader->column->component.part[0])
            value = IDLE_PART_J;
        reading->values[slot] = value + (reading->present ? reading->values[slot] : 0);
        reading->present = BIT(slot);
    }
}

static bool read_named_row(struct row_reader *rows)
{
    const struct log_layout *layout = rows->layout;
    int64_t previous_ns = rows->time_ns;
    if (has_times(layout) &&
        !read_timestamp(&rows->times, rows->named.cells[TIME_COLUMN], &rows->time_ns))
        return false;
    if (layout->key_column != NO_COLUMN)
        rows->key = rows->named.cells[layout->key_column];
    /* After the clock has gone back, rows follow straight on. */
    double step_s = has_times(layout) && rows->time_ns >= previous_ns
                        ? ns_to_s(rows->time_ns - previous_ns)
                        : layout->interval_s;
    if (has_intervals(layout) && rows->count &&
        !is_one_interval(layout, step_s, rows->after_damage)) {
        incidents_add(&rows->long_intervals, pass_line(&rows->named));
        step_s = NAN;
    }
    read_named_fields(rows, step_s);
    return true;
}

static bool next_named_row(struct row_reader *rows)
{
    if (rows->count == 0 && rows->layout->starts_at_zero) {
        read_named_fields(rows, 0);
        return true;
    }
    for (enum named_row row; (row = rows->layout->format->next_row(&rows->named));) {
        if (row == WHOLE_ROW && read_named_row(rows))
            return true;
        incidents_add(row == CUT_ROW ? &rows->cut_lines : &rows->damaged_lines,
                      pass_line(&rows->named));
        rows->after_damage = true;
    }
    return false;
}

bool rows_next(struct row_reader *rows)
{
    rows->after_header = rows->after_damage = false;
    if (rows->layout->format) {
        bool found = next_named_row(rows);
        rows->count += found;
        return found;
    }
    while (scanner_next(rows->scanner)) {
        if (read_row(rows)) {
            rows->count++;
            return true;
        }
        pass_over(rows);
    }
    return false;
}

double reading_power_w(const struct log_reading *reading)
{
    static const unsigned slots[] = {INSTANT_POWER_W, POWER_W, AVERAGE_POWER_W};
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if ((reading->present & BIT(slots[i])) && !isnan(reading->values[slots[i]]))
            return reading->values[slots[i]];
    return NAN;
}

void rows_add_notes(const struct row_reader *rows, struct notes *notes)
{
    if (rows->cut_lines.count)
        notes_add(notes, NOTE_LAST_LINE_CUT,
                  "The log's last line (%lld) has no line end and may be cut short, so it was "
                  "dropped.",
                  (long long)rows->cut_lines.first_line);
    incidents_note(&rows->damaged_lines, NOTE_LINES_SKIPPED, LINES_SKIPPED_TEXT, notes);
    incidents_note(&rows->long_intervals, NOTE_GAP,
                   "Steps longer than the tool's interval, as after a lost row or a restart, are "
                   "left out",
                   notes);
    incidents_note(&rows->damaged_cells, NOTE_CELLS_UNREADABLE,
                   "Cells of power or energy that are not numbers count as gaps", notes);
}
