/* The shape of the power over one stretch of time, as pieces of even power. */
#pragma once

#include "timeline/trace.h"

struct piece {
    double end_s, length_s;
    bool known; /* false in a gap that nothing bridges */
    bool read;  /* false in any gap in the power readings */
    double energy_j;
    double read_j; /* its energy before any correction */
    double peak_w;
    double range_w;     /* of the readings around it */
    double blur_s;      /* how sharply the readings place a change of load */
    double doubt_j;     /* how much of its energy may belong to its neighbours, or theirs to it */
    double variance_j2; /* of the error that this doubt causes */
    double unseen_j;    /* how wrong it may be, because the sensor was not looking */
};

struct shape {
    LIST(struct piece) pieces;
    double length_s, gap_s, sharp_s;
    double energy_j, doubt_j, variance_j2, unseen_j;
    bool out_of_memory;
};

/* Whether it comes mostly from instant power. */
static inline bool shape_is_sharp(const struct shape *shape)
{
    return shape->sharp_s > shape->length_s / 2;
}

/* Rebuilds the shape from the instant trace where it has cells, and the usual one elsewhere. */
void shape_build(struct shape *shape, const struct trace *instant, const struct trace *power,
                 double begin_s, double end_s);
/* Gives the gaps this power, from a counter that can be stale_s old. */
void shape_bridge(struct shape *shape, double power_w, double stale_s);
/* Widens the ranges, for energy that may have come at any one moment between sparse readings. */
void shape_admit_burst(struct shape *shape, double energy_j);
/* Adds energy, first where the shape is in doubt. No piece goes below zero. Returns what it added.
 */
double shape_correct(struct shape *shape, double correction_j);
