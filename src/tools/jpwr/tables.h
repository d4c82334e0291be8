/* jpwr's three tables, from a monitor's figures. */
#pragma once

#include "analysis/power_rows.h"
#include "monitor/monitor.h"
#include "tools/jpwr/frame.h"
#include "tools/jpwr/options.h"

enum jpwr_table {
    TABLE_POWER,
    TABLE_ENERGY,
    TABLE_COUNTER,
    TABLE_COUNT
};

struct jpwr_column {
    char name[128];
    size_t channel_index;
    bool in_counter_table;
};

/* Empty when zeroed. */
struct jpwr_tables {
    LIST(struct jpwr_column) columns;
    size_t counter_columns;
    struct frame frames[TABLE_COUNT];
};

/* Adds a column for each of the method's devices. Fails if there is none. */
bool jpwr_add_columns(struct jpwr_tables *tables, const struct jpwr_method *method,
                      const struct monitor *monitor, struct error *error);
/* False when memory runs out. */
bool jpwr_fill_tables(struct jpwr_tables *tables, const struct power_rows *rows,
                      const struct summary *summary);
void jpwr_tables_free(struct jpwr_tables *tables);

/* jpwr's sections. */
void jpwr_print_tables(const struct jpwr_tables *tables, struct text *out);
/* A line for each note that bears on the tables. */
void jpwr_warn(const struct jpwr_tables *tables, const struct summary *summary);
