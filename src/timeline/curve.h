/* The cumulative energy of one channel, and what is known about its error. */
#pragma once

#include "timeline/history.h"
#include "timeline/shape.h"

/* The columns of a row. */
enum {
    /* Sums since the first reading. */
    CURVE_ENERGY_J = ROW_FIRST_SUM,
    CURVE_KNOWN_S,
    CURVE_ANCHORED_S, /* time for which the counter was believed */
    CURVE_COUNTER_J,  /* the counter on its own, */
    CURVE_COUNTER_S,
    CURVE_POWER_J, /* and power on its own */
    CURVE_POWER_S,
    CURVE_FIGURES_END,
    CURVE_VARIANCE_J2 = CURVE_FIGURES_END,
    CURVE_UNTIED_VARIANCE_J2, /* the part of that which no reference limits */
    CURVE_ALIAS_J,
    CURVE_DISPUTED_J, /* signed, since an aliased sensor errs both ways in turn */
    /* Of the time since the row before. */
    CURVE_SUMS_END,
    CURVE_RANGE_W = CURVE_SUMS_END,
    CURVE_RESOLUTION_S,
    CURVE_UNPLACED_J,
    CURVE_BAND_J,   /* how far from the truth the reference lets the curve be, */
    CURVE_TIED_S,   /* at this time before it */
    CURVE_RETIED_S, /* and this one after */
    CURVE_WIDTH
};

struct curve_row {
    double at[CURVE_WIDTH];
};

/* How an interval's energy was arrived at. */
struct derivation {
    bool tied; /* to a reference, at both ends */
    bool by_counter;
    bool in_dispute;                 /* so the reference limits nothing */
    double stale_s;                  /* of the reference */
    double begin_band_j, end_band_j; /* as CURVE_BAND_J */
    double counter_j;                /* NaN where the counter gave no difference */
    double unplaced_j, alias_w, disputed_j;
};

/* Fills a row for each segment of the shape, going on from `last`, which moves to their end. */
void curve_extend(struct curve_row *last, const struct shape *shape,
                  const struct derivation *derivation, struct curve_row *rows);

/* The sums at a time, and how much energy may lie on the wrong side of it. */
struct curve_point {
    double at[CURVE_SUMS_END];
    double resolution_s;
    double edge_j, unplaced_j; /* by the power readings */
    double band_j;             /* by the reference */
};

/* The device draws at most most_w. Where rows have been thinned, power may have varied by that. */
struct curve_point curve_at(struct bracket bracket, double time_s, double most_w);
/* The half-width of the energy between two points: equation 4. */
double curve_uncertainty_j(const struct curve_point *begin, const struct curve_point *end,
                           double most_w);
