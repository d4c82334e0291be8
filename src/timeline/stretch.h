/* One stretch of the fold: build its shape, judge the counter, correct, and extend the curve. */
#pragma once

#include "timeline/fold_state.h"

/* With less power than this share of a stretch, the counter alone speaks for it. */
#define COMPARABLE_SHARE 0.7
/* Polling jitter alone makes a full-time sensor miss a little. */
#define SEES_ALL_SHARE 0.6
/* Readings within this share of their mean count as steady. */
#define STEADY_RANGE 0.1

/* These end a stretch at a counter reading, or at a time with none. */
void stretch_end_at_counter(struct fold *fold, struct counter_reading reading);
void stretch_end_without_counter(struct fold *fold, double end_s, bool is_last);

/* The energy that a counter read at this moment may not show yet. */
double counter_stale_j(const struct fold *fold, struct counter_reading reading);
/* Whether averaging makes the shape less sure at this time than a band of this width. */
bool shape_is_blurred_at(const struct fold *fold, double time_s, double band_j);
/* For the stretch from the end of the curve to this reading, whose shape has been built. */
struct evidence gather_evidence(const struct fold *fold, struct counter_reading reading);
