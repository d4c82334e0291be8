#include "analysis/power_rows.h"

#include "base/clock.h"
#include "base/extremes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of the interval. Other readers of a job ask for readings in between, which get no row. */
#define MIN_STEP_SHARE 0.75

static size_t width_of(const struct power_rows *rows)
{
    return 1 + rows->columns.count;
}

static double unix_s(const struct power_rows *rows, int64_t time_ns)
{
    return ns_to_s(time_ns + rows->unix_offset_ns);
}

static void add_cell(struct power_rows *rows, double value)
{
    double *cell = rows->out_of_memory ? NULL : LIST_ADD(&rows->cells);
    if (cell)
        *cell = value;
    rows->out_of_memory = !cell;
}

/* A sensor that is read less often keeps its value, until that is old enough to leave a gap. */
static void close_row(struct power_rows *rows)
{
    if (!rows->has_open_row)
        return;
    add_cell(rows, unix_s(rows, rows->open_row_ns));
    for (size_t i = 0; i < rows->columns.count; i++) {
        struct power_column *column = &rows->columns.items[i];
        bool is_fresh = rows->open_row_ns - column->time_ns <= column->max_step_ns;
        add_cell(rows, is_fresh ? column->power_w : NAN);
        column->in_open_row = false;
    }
    rows->has_open_row = false;
}

static void add_reading(struct power_rows *rows, struct power_column *column,
                        const struct sample *sample)
{
    if (column->in_open_row || ns_to_s(sample->time_ns - rows->open_row_ns) > rows->interval_s / 2)
        close_row(rows);
    if (!rows->has_open_row)
        rows->open_row_ns = sample->time_ns;
    rows->has_open_row = column->in_open_row = true;
    double power_w = sample->values[POWER_W];
    column->power_w = power_w >= 0 && power_w <= column->ceiling_w ? power_w : NAN;
    column->time_ns = sample->time_ns;
}

static void add_column(struct power_rows *rows, const struct channel *channel)
{
    struct power_column *column = LIST_ADD(&rows->columns);
    if (column)
        *column = (struct power_column){channel_ceiling_w(channel), NAN,
                                        .max_step_ns = s_to_ns(channel->max_step_s)};
    rows->out_of_memory |= !column;
}

/* The rows just outside the run move to its edges, so that the table spans it exactly. */
static void trim(struct power_rows *rows, double start_s, double stop_s)
{
    size_t width = width_of(rows);
    double *cells = rows->cells.items;
    size_t kept = 0;
    for (size_t at = 0; at < rows->cells.count; at += width) {
        double time_s = confined(cells[at], start_s, stop_s);
        double step_s = kept > 0 ? time_s - cells[kept - width] : INFINITY;
        if (time_s == start_s)
            kept = 0;
        else if (time_s == stop_s && kept > width &&
                 step_s < (1 - MIN_STEP_SHARE) * rows->interval_s)
            kept -= width;
        else if (time_s < stop_s && step_s < MIN_STEP_SHARE * rows->interval_s)
            continue;
        memmove(cells + kept, cells + at, width * sizeof *cells);
        cells[kept] = time_s;
        kept += width;
        if (time_s == stop_s)
            break;
    }
    rows->cells.count = kept;
}

static void take(void *self, const struct event *event)
{
    struct power_rows *rows = self;
    if (rows->finished)
        return;
    if (event->type == EVENT_ORIGIN) {
        rows->unix_offset_ns = event->origin->unix_offset_ns;
    } else if (event->type == EVENT_CHANNEL) {
        add_column(rows, event->channel);
    } else if (event->type == EVENT_START) {
        rows->start_ns = event->time_ns;
    } else if (event->type == EVENT_SAMPLE && !rows->out_of_memory) {
        if (sample_has(event->sample, POWER_W))
            add_reading(rows, &rows->columns.items[event->channel_index], event->sample);
    } else if (event->type == EVENT_STOP) {
        close_row(rows);
        rows->cells.count -= rows->cells.count % width_of(rows);
        trim(rows, unix_s(rows, rows->start_ns), unix_s(rows, event->time_ns));
        rows->finished = true;
    }
}

struct sink power_rows_sink(struct power_rows *rows)
{
    return (struct sink){take, rows};
}

void power_rows_free(struct power_rows *rows)
{
    free(rows->cells.items);
    free(rows->columns.items);
}

size_t power_rows_count(const struct power_rows *rows)
{
    return rows->finished ? rows->cells.count / width_of(rows) : 0;
}

const double *power_rows_at(const struct power_rows *rows, size_t row)
{
    return rows->cells.items + row * width_of(rows);
}
