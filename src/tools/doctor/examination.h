/* What a probe's readings show about its sensor. No I/O and no clock. An unknown figure is NaN. */
#pragma once

#include "tools/doctor/probe.h"

/* Of power, instant power or the counter. */
struct behaviour {
    size_t reads, failures;        /* no reads where the device lacks it */
    double read_s, slowest_read_s; /* the median and the longest */
    double period_s; /* between changes of value: an upper bound on the update period */
    bool changed;
};

/* The counter and power over the same time in one phase. */
struct comparison {
    double length_s, counter_j;
    double power_j;     /* NaN without power readings */
    double tolerance_j; /* how far apart staleness and averaging may put the two */
};

struct examination {
    struct behaviour behaviours[COUNTER_J + 1]; /* by quantity */
    struct comparison phases[PHASE_COUNT];
    double mean_power_w;
    size_t counter_jumps, impossible_readings;
    double impossible_w;     /* an example */
    unsigned missing_status; /* BIT(quantity) for each one that was asked for and never given */
};

/* False when memory runs out. */
bool examine(const struct probe *probe, struct examination *examination);
