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
    CURVE_TIED_VARIANCE_J2 = CURVE_FIGURES_END, /* errors that the counter limits */
    CURVE_TIED_BIAS_J,
    CURVE_LOOSE_VARIANCE_J2, /* errors that nothing limits */
    CURVE_LOOSE_BIAS_J,
    CURVE_DISPUTED_J, /* signed, since an aliased sensor errs both ways in turn */
    /* Values at the row's own time. */
    CURVE_EDGE_J,  /* how much energy may lie on the wrong side of it */
    CURVE_LIMIT_J, /* how wrong the counter lets the curve be */
    CURVE_RANGE_W, /* of the power since the row before */
    CURVE_WIDTH
};

struct curve_row {
    double at[CURVE_WIDTH];
};

/* How a stretch's energy was arrived at. */
struct provenance {
    bool anchored; /* tied to a reference at both ends */
    bool by_counter;
    double band_j;    /* the width of the reference's band */
    double counter_j; /* NaN where the counter gave no difference */
    double disputed_j;
};

/* Extends `row` over one piece of the shape. */
void curve_extend(struct curve_row *row, const struct shape *shape, size_t piece_index,
                  const struct provenance *provenance);

/* The row at time_s. Where rows have been thinned, power may have varied by thinned_range_w. */
struct curve_row curve_at(struct bracket bracket, double time_s, double thinned_range_w);

/* The half-width, for sampling and timing, of the energy between two rows. */
double curve_uncertainty_j(const struct curve_row *begin, const struct curve_row *end);
