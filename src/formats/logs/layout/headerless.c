/* Names the columns of a log with no header, where their cells show what they are. */
#include "formats/logs/layout/layout.h"

#include "base/ascii.h"
#include "base/number.h"
#include "formats/logs/known_formats.h"
#include "formats/logs/layout/column_names.h"

#include <string.h>

/* 0, 1, 2, 0, 1, 2, ..., wherever it begins. */
static bool counts_round_robin(const struct log_layout *layout, size_t column)
{
    int64_t previous = -1;
    int64_t first = -1;
    size_t rounds = 0;
    for (size_t row = 0; row < layout->excerpt.row_count; row++) {
        int64_t index;
        if (!parse_integer(excerpt_cell(layout, row, column), &index) || index < 0 || index > 63 ||
            index == previous)
            return false;
        if (index < previous) {
            if (rounds++ > 0 && index != first)
                return false;
            first = index;
        }
        previous = index;
    }
    return first == 0;
}

static const char *name_by_content(const struct log_layout *layout, size_t column)
{
    const char *cell = excerpt_cell(layout, 0, column);
    double scale_s;
    enum time_form form = time_form_of(cell, '.', &scale_s);
    if (form == TIME_DATE || form == TIME_OF_DAY ||
        (column == 0 && (form == TIME_UNIX || is_day(cell))))
        return "timestamp";
    if (strncmp(cell, "GPU-", 4) == 0)
        return "uuid";
    if (strncmp(cell, "0000", 4) == 0 && strchr(cell, ':'))
        return "pci.bus_id";
    if (strncmp(cell, "card", 4) == 0 && is_digit(cell[4]))
        return "device";
    if (names_a_gpu(cell))
        return "name";
    return counts_round_robin(layout, column) ? "index" : "";
}

static bool guess_format(struct log_layout *layout)
{
    for (const struct log_format *format = known_formats; format->name; format++) {
        int first = format->find_headerless ? format->find_headerless(layout) : NO_COLUMN;
        if (first == NO_COLUMN)
            continue;
        size_t power = 0;
        for (size_t i = 0; i < COUNT_OF(format->headerless) && format->headerless[i]; i++) {
            layout->columns[first + i] = describe_column(format->headerless[i]);
            power = is_measure(&layout->columns[first + i]) ? first + i : power;
        }
        notes_add(&layout->notes, NOTE_COLUMNS_GUESSED,
                  "The log has no header. It was read as %s's, with power in column %zu. "
                  "If that is wrong, name the columns with --columns.",
                  format->name, power + 1);
        return true;
    }
    return false;
}

/* Of several columns in watts, those that never change are limits. */
static bool guess_power(struct log_layout *layout, size_t *in_watts)
{
    size_t varying = 0;
    size_t chosen = 0;
    for (size_t column = 0; column < layout->width; column++) {
        struct column_statistics cells = excerpt_statistics(layout, column);
        if (cells.last_unit.dimension != DIMENSION_POWER)
            continue;
        bool varies = cells.most > cells.least;
        if (++*in_watts == 1 || varies)
            chosen = column;
        varying += varies;
    }
    if (*in_watts != 1 && varying != 1)
        return false;
    layout->columns[chosen] = describe_column("power.draw");
    if (*in_watts > 1)
        notes_add(&layout->notes, NOTE_COLUMNS_GUESSED,
                  "The log has no header. Column %zu was read as power, since the others in watts "
                  "never change. If that is wrong, name the columns with --columns.",
                  chosen + 1);
    return true;
}

bool guess_columns(struct scanner *scanner, struct log_layout *layout)
{
    for (size_t column = 0; column < layout->width; column++)
        layout->columns[column] = describe_column(name_by_content(layout, column));
    size_t in_watts = 0;
    if (guess_power(layout, &in_watts) || (!in_watts && guess_format(layout)))
        return true;
    return scanner_fail(
        scanner, layout->excerpt.first_line,
        "there is no header that names a power column, and %s. Name the %zu columns "
        "with --columns, such as --columns timestamp,index,power.draw,- where - "
        "skips one",
        in_watts ? "several columns are in watts" : "no cell is marked as watts",
        layout->filled_width);
}
