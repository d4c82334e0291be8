/* AMD's throttling causes, as the reasons of model/sample.h. */
#pragma once

#include "model/sample.h"
#include "sensors/amd/metrics.h"

#define AMD_THROTTLE_REASONS                                                                       \
    (BIT(THROTTLE_SW_POWER_CAP) | BIT(THROTTLE_SW_THERMAL_SLOWDOWN) |                              \
     BIT(THROTTLE_HW_THERMAL_SLOWDOWN))

/* Has seen nothing when zeroed. */
struct amd_throttle {
    bool ignores_hotspot; /* RDNA3 and RDNA4 set that bit nearly always, even when cold */
    bool counting, showing;
    double residency[RESIDENCY_COUNT];        /* at the last call */
    unsigned shown;                           /* the last call's answer */
    double owed_ticks[THROTTLE_REASON_COUNT]; /* throttled, less shown as throttled */
};

bool amd_throttle_is_reported(const struct amd_metrics *metrics);

/*
 * The THROTTLE_BITS to hold until the next call, or NaN. Where the table counts throttled time, a
 * bit is set as often as makes its mean over time the true share, to within one step.
 */
double amd_throttle_bits(struct amd_throttle *throttle, const struct amd_metrics *metrics);
