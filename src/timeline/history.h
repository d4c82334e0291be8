/*
 * Rows of running sums, in bounded memory. Recent rows are all kept. Of older ones every 8th is
 * kept, then every 64th, and so on, so the step between rows stays under 1% of their age.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define HISTORY_TIERS 9

/* Every row begins with these. ROW_PEAK is the highest value since the row before. */
enum {
    ROW_TIME_S,
    ROW_PEAK,
    ROW_FIRST_SUM
};

struct tier {
    double *rows;
    size_t pushed;
    double peak; /* of the finer rows not yet passed on to this tier */
};

/* Empty when zeroed, apart from `width`. */
struct history {
    size_t width;     /* doubles per row */
    struct tier head; /* the first rows, which are kept so that a run's start stays exact */
    struct tier tiers[HISTORY_TIERS];
};

/* The rows on either side of a time. They are the same row outside the history. */
struct bracket {
    const double *before, *after;
    bool thinned;
};

void history_free(struct history *history);
/* Times must rise. False when memory runs out. */
bool history_push(struct history *history, const double *row);
/* The history must not be empty. */
struct bracket history_find(const struct history *history, double time_s);
/* The highest ROW_PEAK between two times, or 0. */
double history_peak(const struct history *history, double begin_s, double end_s);

/* Interpolates a row at time_s. */
void bracket_blend(struct bracket bracket, double time_s, size_t width, double *row);
