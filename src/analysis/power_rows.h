/* One host's power readings in memory, as a row for each sampling step and a column per channel. */
#pragma once

#include "model/event.h"

#include <stdatomic.h>

struct power_column {
    double ceiling_w, power_w;
    int64_t time_ns, max_step_ns;
    bool in_open_row;
};

/* Zeroed at first, but for the interval. */
struct power_rows {
    double interval_s;

    /* Once it is finished: rows of Unix time and then watts, from START to STOP. */
    atomic_bool finished;
    bool out_of_memory;
    LIST(double) cells;

    LIST(struct power_column) columns;
    int64_t unix_offset_ns, start_ns, open_row_ns;
    bool has_open_row;
};

struct sink power_rows_sink(struct power_rows *rows);
void power_rows_free(struct power_rows *rows);

size_t power_rows_count(const struct power_rows *rows);
/* The time, and then a cell for each channel: NaN where it has no usable reading. */
const double *power_rows_at(const struct power_rows *rows, size_t row);
