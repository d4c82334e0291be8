/* A column of timestamps as nanoseconds. It follows the column through midnight and summer time. */
#pragma once

#include "formats/logs/amount.h"
#include "formats/logs/dates.h"

#define LATEST_TIME_NS INT64_C(4102444800000000000) /* the year 2100 */

enum stamp_form {
    STAMP_NONE,
    STAMP_ELAPSED, /* a number that counts from some unknown start */
    STAMP_OF_DAY,  /* a time of day with no date */
    STAMP_UNIX,    /* a number of seconds, ms, µs or ns since 1970 */
    STAMP_DATE,
};

struct stamp_format {
    enum stamp_form form;
    double scale_s; /* of a number */
    char decimal_mark;
    enum date_order date_order;
    bool utc;          /* of dates with no zone, which are otherwise local */
    bool second_round; /* it starts in the hour that summer time's end repeats, the second time */
};

/* Zero it and set `format` to begin. */
struct stamps {
    struct stamp_format format;
    bool started;
    int64_t previous_ns;
    int64_t shift_ns;
    int64_t open_fold_ns; /* the length of the repeated hour, while the round is still a guess */

    /* Most stamps differ from the one before only in their seconds. */
    char minute_text[64];
    size_t seconds_from, seconds_to;
    int64_t minute_ns;
};

/* The form of one stamp, with the scale that its size implies if it is Unix time. */
enum stamp_form stamp_form_of(const char *text, char decimal_mark, double *scale_s);

/*
 * Sets the format's form and scale from one cell, and from the unit that its column's name gives.
 * The scale of an elapsed time is 0 if neither has a unit.
 */
void find_time_form(const char *cell, struct unit named, struct stamp_format *format);
/* Whether the cell is a number or a time. */
bool is_value(const char *cell);

bool stamps_read(struct stamps *stamps, const char *text, int64_t *time_ns);

/* Finds the date order that a column's stamps allow. Empty when zeroed. */
struct order_evidence {
    bool matters, ruled_out[DATE_ORDER_YMD + 1];
    int64_t first_ns[DATE_ORDER_YMD + 1], reach_ns[DATE_ORDER_YMD + 1];
};

void order_evidence_add(struct order_evidence *evidence, const char *text);
/* False if two orders fit equally well. `complete` says that it has seen the whole column. */
bool order_evidence_decide(const struct order_evidence *evidence, bool complete,
                           enum date_order *order);
