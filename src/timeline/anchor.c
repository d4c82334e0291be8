#include "timeline/anchor.h"

#include "base/extremes.h"

#include <math.h>

#define FIRST_PACE 0.01
#define TOP_PACE 0.08

static double middle_j(struct band band)
{
    return (band.low_j + band.high_j) / 2;
}

/* How far `band` lies above `offset`, or below it. Zero where they overlap. */
static double miss_j(struct band offset, struct band band)
{
    if (band.low_j > offset.high_j)
        return band.low_j - offset.high_j;
    return lesser(band.high_j - offset.low_j, 0);
}

/*
 * What is left over from an earlier change of load must not bend a steady stretch, so the pace
 * starts low. It doubles while the miss keeps its sign, until it follows a steady drift.
 */
static double gentle_move_j(struct anchor *anchor, const struct shape *shape, double missed_j)
{
    bool persists = anchor->pace * missed_j > 0;
    double pace = persists ? lesser(2 * fabs(anchor->pace), TOP_PACE) : FIRST_PACE;
    anchor->pace = missed_j == 0 ? 0 : copysign(pace, missed_j);
    return copysign(lesser(fabs(missed_j), shape->doubt_j + pace * shape->energy_j), missed_j);
}

static bool calls_for_centre(const struct anchor *anchor, const struct shape *shape,
                             struct band band, double missed_j, enum shape_trust trust)
{
    if (trust == SHAPE_SEES_ALL || trust == SHAPE_IS_BLURRED)
        return trust == SHAPE_IS_BLURRED;
    if (trust == SHAPE_IS_SPARSE || (anchor->was_centred && shape->doubt_j < fabs(missed_j)))
        return missed_j != 0;
    double width_j = band.high_j - band.low_j;
    if (fabs(missed_j) > shape->doubt_j + 2 * width_j)
        return true;
    double new_miss_j = missed_j == 0 ? 0 : missed_j - anchor->unpaid_j;
    if (trust == SHAPE_LOOKS_STEADY && new_miss_j < 0 && anchor->unpaid_j >= 0)
        return false;
    return fabs(new_miss_j) > shape->doubt_j + width_j / 2;
}

void anchor_set(struct anchor *anchor, struct band band)
{
    *anchor = (struct anchor){.offset = band};
}

void anchor_defer(struct anchor *anchor, const struct shape *shape, double reference_j)
{
    anchor->lead_j += reference_j - shape->energy_j;
}

void anchor_pull(struct anchor *anchor, struct shape *shape, double reference_j, struct band band,
                 enum shape_trust trust)
{
    anchor_defer(anchor, shape, reference_j);
    band = (struct band){anchor->lead_j + band.low_j, anchor->lead_j + band.high_j};
    struct band *offset = &anchor->offset;
    double missed_j = miss_j(*offset, band);

    double move_j;
    anchor->was_centred = calls_for_centre(anchor, shape, band, missed_j, trust);
    if (anchor->was_centred) {
        anchor->unpaid_j = 0;
        move_j = middle_j(band) - middle_j(*offset);
        offset->low_j = offset->high_j = middle_j(*offset);
    } else {
        move_j = gentle_move_j(anchor, shape, missed_j);
        anchor->unpaid_j = missed_j - move_j;
        *offset = (struct band){lesser(greater(offset->low_j, band.low_j), offset->high_j),
                                greater(lesser(offset->high_j, band.high_j), offset->low_j)};
    }
    if (move_j != 0)
        anchor->lead_j -= shape_correct(shape, move_j);
}
