/* The shape of the power over one interval, as segments of even power. */
#pragma once

#include "timeline/trace.h"

struct segment {
    double end_s, length_s;
    bool known; /* false in a gap that nothing bridges */
    bool read;  /* false in any gap in the power readings */
    double energy_j, variance_j2;
    double read_j;   /* its energy before any correction */
    double lagged_j; /* what a lagging sensor will show of it only later */
    double peak_w;
    double range_w;      /* of the readings around it */
    double resolution_s; /* the shortest time that they tell apart */
};

struct shape {
    LIST(struct segment) segments;
    double length_s, gap_s, instant_s;
    double energy_j, variance_j2;
    bool out_of_memory;
};

static inline bool shape_is_instant(const struct shape *shape)
{
    return shape->instant_s > shape->length_s / 2;
}

/* Rebuilds the shape from instant power where that was read, and the usual power elsewhere. */
void shape_build(struct shape *shape, const struct trace *instant, const struct trace *power,
                 double begin_s, double end_s);
/* Gives the gaps this power, from a counter that can be stale_s old. An unknown peak is 0. */
void shape_bridge(struct shape *shape, double power_w, double peak_w, double stale_s);
/*
 * Adds energy in proportion to each segment's variance, with even_j2 more spread over them all.
 * No segment goes below zero. Returns what it added.
 */
double shape_correct(struct shape *shape, double correction_j, double even_j2);
