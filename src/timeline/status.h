/* Clocks, temperature, utilisation and throttling, summed over time. */
#pragma once

#include "model/sample.h"
#include "timeline/history.h"

/* Each quantity has its integral, and the time for which it was known. */
enum {
    STATUS_CLOCK = ROW_FIRST_SUM,
    STATUS_CLOCK_S,
    STATUS_TEMPERATURE,
    STATUS_TEMPERATURE_S,
    STATUS_UTILISATION,
    STATUS_UTILISATION_S,
    STATUS_THROTTLE_S,
    STATUS_THROTTLED,
    STATUS_FIRST_REASON,
    STATUS_WIDTH = STATUS_FIRST_REASON + THROTTLE_REASON_COUNT
};

struct status_row {
    double at[STATUS_WIDTH];
};

struct status {
    struct history history;
    struct status_row row;  /* the newest in the history */
    struct status_row rate; /* how it grows from there */
    double last_read_s, max_step_s;
    double clock_mhz, temperature_c, utilisation_percent, throttle_bits; /* NaN while unknown */
    bool started;
};

void status_init(struct status *status, double max_step_s);
void status_set_max_step(struct status *status, double max_step_s);
void status_free(struct status *status);
/* False when memory runs out. */
bool status_add(struct status *status, double time_s, const struct sample *sample);
struct status_row status_at(const struct status *status, double time_s);
