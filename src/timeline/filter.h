/*
 * Ties the curve to a reference, such as the counter: equation 3. It is a Kalman filter of two
 * errors, the curve's own and that of the reference's first reading. Only the first moves the
 * curve.
 */
#pragma once

#include "timeline/shape.h"

struct filter {
    double lead_j;   /* the reference less the curve, since the filter started */
    double origin_j; /* the part of that which the first reading's staleness explains */
    double curve_j2, origin_j2, covariance_j2;
    double unplaced_j; /* the most that the power readings have lately missed, or made up */
};

/* A reference's reading is evenly spread over a band of width band_j around the truth. */
void filter_start(struct filter *filter, double band_j);
/* Corrects the shape of an interval over which the middle of the band rose by rise_j. */
void filter_correct(struct filter *filter, struct shape *shape, double rise_j, double band_j,
                    double smear_j2);
