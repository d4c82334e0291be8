/* The averaged quantities and throttling, summed over time. */
#pragma once

#include "model/sample.h"
#include "timeline/history.h"

/* Each averaged quantity has two columns: its integral, and the time for which it was known. */
enum {
    STATUS_FIRST_MEAN = ROW_FIRST_SUM,
    STATUS_THROTTLE_S = STATUS_FIRST_MEAN + 2 * COUNT_IN(AVERAGED_QUANTITIES),
    STATUS_THROTTLED,
    STATUS_FIRST_REASON,
    STATUS_WIDTH = STATUS_FIRST_REASON + THROTTLE_REASON_COUNT
};

static inline int status_column(enum quantity averaged)
{
    return STATUS_FIRST_MEAN + 2 * PLACE_IN(AVERAGED_QUANTITIES, averaged);
}

struct status_row {
    double at[STATUS_WIDTH];
};

struct status {
    struct history history;
    struct status_row row;  /* the newest in the history */
    struct status_row rate; /* how it grows from there */
    double last_read_s, max_step_s;
    double values[QUANTITY_COUNT]; /* NaN while unknown */
    bool started;
};

void status_init(struct status *status, double max_step_s);
void status_set_max_step(struct status *status, double max_step_s);
void status_free(struct status *status);
/* False when memory runs out. */
bool status_add(struct status *status, double time_s, const struct sample *sample);
struct status_row status_at(const struct status *status, double time_s);
