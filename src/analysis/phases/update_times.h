/*
 * When a sensor updated. A change of value says only that an update came between two reads, but the
 * updates are regular, so a Kalman filter of their phase and period places each far better.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct update_times {
    double stated_period_s;
    int64_t number; /* of the update at time_s */
    double time_s, period_s;
    double time_s2, period_s2, covariance_s2;
    int64_t reported;       /* the number of the last update that was returned */
    double read_s, power_w; /* the last read; NaN before the first */
};

/* One update, and when it came if the reads are too far apart to follow the updates; else NaN. */
struct update {
    int64_t number;
    double rough_s;
};

struct update_times update_times_new(double stated_period_s);
/* Takes a read. Returns whether it shows an update that no earlier read did, and which. */
bool update_times_add(struct update_times *times, double read_s, double power_w,
                      struct update *update);
/* Later reads make this more exact. */
double update_time_s(const struct update_times *times, struct update update, double *variance_s2);
