/*
 * Ties the curve to a reference, such as the counter, as far as the reference proves.
 *
 * A counter reading is up to one update stale, so it only says that the true energy lies in a band.
 * Scaling each stretch to match it would add that staleness to every window as noise. Instead the
 * curve moves only when it leaves the band.
 */
#pragma once

#include "timeline/shape.h"

/* The true energy lies between the reference plus low_j and the reference plus high_j. */
struct band {
    double low_j, high_j;
};

enum shape_trust {
    SHAPE_SEES_ALL,     /* it can only be a little off, so it is corrected gently */
    SHAPE_LOOKS_STEADY, /* as the next, but a single fall is more likely the reference's fault */
    SHAPE_MAY_MISS,     /* a large miss means that the sensor was looking away */
    SHAPE_IS_SPARSE,    /* so does any miss */
    SHAPE_IS_BLURRED,   /* the middle of the band is the better guess, even with no miss */
};

struct anchor {
    double lead_j;      /* the reference less the curve, since the anchor was set */
    struct band offset; /* the truth less the curve, as far as all readings since then agree */
    double pace;        /* the share of a stretch's energy that a gentle correction may add */
    double unpaid_j;    /* what the last gentle correction left over */
    bool was_centred;
};

void anchor_set(struct anchor *anchor, struct band band);
/* Corrects the shape of a stretch, over which the reference rose by reference_j. */
void anchor_pull(struct anchor *anchor, struct shape *shape, double reference_j, struct band band,
                 enum shape_trust trust);
/* Leaves the shape as it is, and keeps the difference for the next stretch. */
void anchor_defer(struct anchor *anchor, const struct shape *shape, double reference_j);
