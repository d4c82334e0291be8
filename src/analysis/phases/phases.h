/*
 * One channel's readings beside the windows that were open.
 *
 * Each name that takes part has a slot. A visit is a time with no mark in it. Its state is the set
 * of slots that are open, and its kind. The middle of a long visit is left to the curve, which
 * measures it well, so that a long idle time cannot bend the fit.
 */
#pragma once

#include "analysis/phases/fit.h"
#include "analysis/phases/update_times.h"
#include "base/clock.h"
#include "timeline/timeline.h"

/* Further from any mark than this, the curve no longer mixes a visit with its neighbours. */
#define NEAR_MARK_S 0.25
#define SLOT_COUNT 32
#define OUTSIDE_SLOT 0 /* is open when no other is */
#define OTHERS_SLOT 1  /* stands for all the names that have none */

enum visit_kind {
    VISIT_BRIEF,
    VISIT_UNMARKED, /* with no window open, and too long for a mere pause between two */
    VISIT_LONG,
};

struct state {
    uint32_t slots;
    enum visit_kind kind;
};

struct slot {
    int64_t open_count;
    int64_t opening;               /* counts up, so the innermost has the highest */
    double fitted_s[MAX_STATES];   /* for which it was open, by state */
    double begins, turn_x, turn_y; /* where in the sensor's period they fell, as unit vectors */
    double middles_s, middles_j, middles_j2;
};

struct visit {
    double end_s;
    int state;
};

/* A reading that waits for the marks around it. */
struct waiting_reading {
    enum quantity quantity;
    struct update update;
    double read_s;
    double value; /* power, or for a counter the time of its reading before */
};

/* Times are in seconds since origin_ns. */
struct phases {
    struct timeline *timeline;
    int64_t origin_ns;
    struct update_times updates[INSTANT_POWER_W + 1]; /* by quantity */
    double instant_read_s, counter_read_s;
    LIST(struct waiting_reading) readings;
    LIST(struct visit) visits; /* that have ended, back to those that readings still need */
    size_t first_reading, first_visit;
    int skipped_readings;
    double blind_period_s; /* of a part-time sensor whose updates cannot be followed, or 0 */

    LIST(struct slot) slots;
    struct slot whole; /* from the first mark to the last */
    uint32_t open_slots;
    int64_t openings;
    double first_mark_s, last_mark_s; /* NaN before the first */
    struct state states[MAX_STATES];
    struct fit fit;
    bool out_of_memory;
};

/* NULL when memory runs out. */
struct phases *phases_new(struct timeline *timeline, int64_t origin_ns);
struct phases *phases_copy(const struct phases *phases);
void phases_free(struct phases *phases);

/* Marks come in time order. */
void phases_add_mark(struct phases *phases, int slot, bool begins, int64_t time_ns);
/* Ends the windows that are still open. */
void phases_close(struct phases *phases, int64_t end_ns);
/* The state of the visit that is going on, if it is of this kind. */
int phases_state(struct phases *phases, enum visit_kind kind);

static inline double phases_seconds(const struct phases *phases, int64_t time_ns)
{
    return ns_to_s(time_ns - phases->origin_ns);
}

struct tally phases_measure(const struct phases *phases, double begin_s, double end_s);
/* The curve from the first mark to the last. */
struct tally phases_measure_whole(const struct phases *phases);
