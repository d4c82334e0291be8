#include "formats/logs/layout/layout.h"

#include <stdlib.h>
#include <string.h>

struct column_statistics excerpt_statistics(const struct excerpt *excerpt, size_t column)
{
    struct column_statistics cells = {.least = INFINITY, .most = -INFINITY, .only_digits = true};
    for (size_t row = 0; row < excerpt->row_count; row++) {
        const char *cell = excerpt_cell(excerpt, row, column);
        cells.changes += row > 0 && strcmp(cell, excerpt_cell(excerpt, row - 1, column)) != 0;
        cells.only_digits &= !cell[strspn(cell, "0123456789-")];
        struct cell_number number;
        if (!read_cell_number(cell, '.', &number))
            continue;
        if (cells.numbers++ == 0)
            cells.first_unit = number.unit;
        cells.last_unit = number.unit;
        cells.least = fmin(cells.least, number.value);
        cells.most = fmax(cells.most, number.value);
    }
    return cells;
}

void layout_free(struct log_layout *layout)
{
    free(layout->columns);
    free(layout->sensors.items);
    notes_free(&layout->notes);
}

const char *timestamp_text(const struct scanner *scanner, const struct log_layout *layout,
                           char room[96])
{
    const char *time = scanner->cells[layout->times_on_own_lines ? 0 : layout->where[ROLE_TIME]];
    if (layout->date_column == NO_COLUMN)
        return time;
    const char *date = scanner->cells[layout->date_column];
    size_t date_length = strlen(date);
    size_t time_size = strlen(time) + 1;
    if (date_length + 1 + time_size > 96)
        return "";
    *stpcpy(room, date) = ' ';
    memcpy(room + date_length + 1, time, time_size);
    return room;
}
