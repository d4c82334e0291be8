/*
 * One channel's readings as an energy curve. No I/O, no clock, no vendor names.
 *
 * The curve is final about two seconds behind the newest reading. Later times are answered as if
 * no more readings would come.
 */
#pragma once

#include "timeline/findings.h"
#include "timeline/tally.h"

struct timeline;

/* NULL when memory runs out. */
struct timeline *timeline_new(const struct channel *channel);
void timeline_free(struct timeline *timeline);
/* As channel_update(). */
bool timeline_update(struct timeline *timeline, const struct channel *later);

/* A sample that is older than the one before is ignored. Returns as power_check_sample(). */
unsigned timeline_add(struct timeline *timeline, const struct sample *sample);

struct tally timeline_measure(struct timeline *timeline, int64_t begin_ns, int64_t end_ns);
/* The same uncertainty as timeline_measure() gives, at less cost. */
double timeline_uncertainty_j(struct timeline *timeline, int64_t begin_ns, int64_t end_ns);
/* The curve is final up to here. INT64_MAX while there are no readings to make one from. */
int64_t timeline_final_ns(const struct timeline *timeline);
bool timeline_is_final(const struct timeline *timeline, int64_t time_ns);

const struct channel *timeline_channel(const struct timeline *timeline);
/* Everything found so far, with the interval that is not final yet. */
const struct findings *timeline_findings(struct timeline *timeline);
/* The shortest time that its readings now tell apart from the time around it. */
double timeline_resolution_s(const struct timeline *timeline);
/* The most that the device is taken to draw for any length of time. */
double timeline_most_w(const struct timeline *timeline);
bool timeline_has_no_meter(const struct timeline *timeline);
bool timeline_counter_is_useless(const struct timeline *timeline);
bool timeline_counter_is_disturbed(const struct timeline *timeline);
bool timeline_ran_out_of_memory(const struct timeline *timeline);
