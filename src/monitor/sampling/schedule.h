/*
 * What to read from a channel, and when. Reading can disturb what it measures: on some NVIDIA
 * set-ups each read of the counter or of instant power costs the counter 10 ms of energy.
 */
#pragma once

#include "model/channel.h"

#define DEFAULT_INTERVAL_S 0.1
/* Readings that are more than this many intervals apart leave a gap. */
#define GAP_AFTER_INTERVALS 3

struct demand {
    int64_t interval_ns;
    bool instant;           /* windows are in use, or the counter is not */
    bool instant_forbidden; /* it has been seen to harm the counter */
    bool full;              /* everything, now */
};

struct schedule {
    int64_t epoch_ns, min_step_ns;
    int64_t next_tick_ns, next_power_ns, next_slow_ns, next_status_ns;
    uint64_t random; /* chooses the steps between reads of status */
};

struct schedule schedule_new(int64_t epoch_ns, double min_step_s);
/* The quantities that are due, if any. Moves next_tick_ns on. */
unsigned schedule_take(struct schedule *schedule, const struct channel *channel,
                       struct demand demand, int64_t now_ns);

/*
 * When to wake for two readings that are each due about every step_ns. Waking costs a third as much
 * as a reading, so two that are due close together share it.
 */
int64_t schedule_shared_wake_ns(int64_t one_ns, int64_t other_ns, int64_t step_ns);

/* Readings further apart than this are not joined up. */
double schedule_max_step_s(const struct channel *channel, double interval_s, double min_step_s);
