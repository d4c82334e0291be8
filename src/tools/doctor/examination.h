/* What a probe's readings show about its sensor. No I/O and no clock. An unknown figure is NaN. */
#pragma once

#include "timeline/counter_check.h"
#include "tools/doctor/probe.h"

/* Of power, instant power or the counter. */
struct behaviour {
    size_t reads, failures;        /* no reads where the device lacks it */
    double read_s, slowest_read_s; /* the median and the longest */
    double period_s; /* between changes of value: an upper bound on the update period */
    bool changed;
};

/* The counter against power, as a run would judge it. */
struct comparison {
    double length_s, counter_j;
    double power_j; /* NaN without power readings */
    double state_s[COUNTER_STATE_COUNT];
    double tolerance; /* how far apart the two may be with no fault, as a share */
};

struct examination {
    struct behaviour behaviours[COUNTER_J + 1]; /* by quantity */
    struct comparison gentle, rapid;            /* by how often the counter was read */
    double mean_power_w;
    size_t counter_jumps, impossible_readings;
    double impossible_w;     /* an example */
    unsigned missing_status; /* BIT(quantity) for each one that was asked for and never given */
};

/* False when memory runs out. */
bool examine(const struct probe *probe, struct examination *examination);
