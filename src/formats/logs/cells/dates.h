/* Dates and times of day, in the spellings of tools, shells and spreadsheets. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How to read 01/02/03. A year of four digits at the front, or a month's name, overrules it. */
enum date_order {
    DATE_ORDER_UNKNOWN,
    DATE_ORDER_DMY,
    DATE_ORDER_MDY,
    DATE_ORDER_YMD,
};

struct date {
    int64_t wall_ns; /* what the clock showed, counted from 1970 or, with no day, from 00:00 */
    bool has_day, has_time;
    bool has_hour;      /* false for 12:46.5, which is what a spreadsheet makes of a timestamp */
    bool order_matters; /* another date_order might read another day */
    bool zoned;
    int64_t zone_ns; /* ahead of UTC */

    /* Where the seconds and their fraction stand in the text. Both are 0 if it has none. */
    size_t seconds_from, seconds_to;
    int64_t seconds_ns;
};

/* A day, a time of day, or both. An unknown order counts as DMY. */
bool parse_date(const char *text, enum date_order order, struct date *date);

/* Whether the cell is a date with no time. */
bool is_day(const char *cell);

/* Reads SS or SS.fff at *cursor and moves past it. */
bool scan_seconds(const char **cursor, int64_t *seconds_ns);
