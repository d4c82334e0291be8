/*
 * The streaming fold from readings to the curve. It works in stretches: from one counter reading
 * to the next, or of a second or so where there is no counter.
 */
#pragma once

#include "timeline/fold_state.h"

/* Times are in seconds since the first reading. */
void fold_init(struct fold *fold, const struct channel *channel);
/* As in struct channel. */
void fold_set_max_step(struct fold *fold, double max_step_s);
void fold_free(struct fold *fold);
/* Makes `copy`, which is zeroed or an earlier copy, the same as `fold`. */
void fold_copy(struct fold *copy, const struct fold *fold);

/* Takes those of a sample's values that passed the screen. Times must not fall. */
void fold_add(struct fold *fold, double time_s, unsigned quantities, const double *values);
/* Completes the curve as if no more readings would come. */
void fold_finish(struct fold *fold, double until_s);
