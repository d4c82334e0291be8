/* Power and status over time, in bins that widen as the run grows. A bin keeps its extremes. */
#pragma once

#include "base/array.h"
#include "model/figures.h"

#define MAX_BINS 2048

/* One quantity within a bin. It is unknown while `seconds` is 0. */
struct bin_statistics {
    double sum, seconds; /* the value times its duration, and the duration, over all devices */
    double low, high;    /* of any one device */
};

enum measure {
    MEASURE_POWER_W,
    MEASURE_THROTTLED_SHARE,
    MEASURE_FIRST_CHARTED,
    MEASURE_COUNT = MEASURE_FIRST_CHARTED + COUNT_IN(CHARTED_QUANTITIES)
};

static inline enum measure measure_of(enum quantity charted)
{
    return MEASURE_FIRST_CHARTED + PLACE_IN(CHARTED_QUANTITIES, charted);
}

struct bin {
    struct bin_statistics levels[MEASURE_COUNT];
    double powered_s; /* the time for which some device's power is known */
    unsigned reasons; /* BIT(reason) for each one that slowed a device down */
};

/* Empty when zeroed. Time counts from the host's start. */
struct series {
    int halvings; /* of the number of bins */
    LIST(struct bin) bins;
};

void series_free(struct series *series);
int64_t series_bin_ns(const struct series *series);

/* Widens the bins until this many, or MAX_BINS, reach past time_ns. */
void series_widen_to(struct series *series, int64_t time_ns, int64_t bin_count);
/* Adds an interval that lies within one bin. This and series_stack() fail when memory runs out. */
bool series_add(struct series *series, int64_t begin_ns, const struct figures *figures);
/* Adds devices that ran at the same time. */
bool series_stack(struct series *series, const struct series *more);
/* Widens the bins until there are no more than this. */
void series_fit(struct series *series, size_t bin_count);
/* Empties the bins that lie wholly outside an interval. */
void series_clip(struct series *series, int64_t begin_ns, int64_t end_ns);
/* Of one device: moves any power that lies outside a range to its nearer end. */
void series_confine_power(struct series *series, double low_w, double high_w);

/* These give NaN where nothing is known. */
double level_mean(const struct bin_statistics *level);
/* The power of all the bin's devices together. */
double bin_total_w(const struct bin *bin);
