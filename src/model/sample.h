/* What one sensor said at one moment. */
#pragma once

#include "model/quantity.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* In the order of NVML's bits. Other vendors' causes map onto these. */
enum throttle_reason {
    THROTTLE_GPU_IDLE,
    THROTTLE_APPLICATIONS_CLOCKS_SETTING,
    THROTTLE_SW_POWER_CAP,
    THROTTLE_HW_SLOWDOWN,
    THROTTLE_SYNC_BOOST,
    THROTTLE_SW_THERMAL_SLOWDOWN,
    THROTTLE_HW_THERMAL_SLOWDOWN,
    THROTTLE_HW_POWER_BRAKE_SLOWDOWN,
    THROTTLE_REASON_COUNT
};

#define ALL_THROTTLE_REASONS (BIT(THROTTLE_REASON_COUNT) - 1)
/* The others mean that the GPU was idle, or ran at the clock asked for. */
#define SLOWING_REASONS                                                                            \
    (ALL_THROTTLE_REASONS & ~(BIT(THROTTLE_GPU_IDLE) | BIT(THROTTLE_APPLICATIONS_CLOCKS_SETTING)))

/* Captures of desktops at rest show their GPUs up to 3% busy. */
#define IDLE_BELOW_PERCENT 5

/* Clears the reasons that slow work if the GPU is idle, since drivers leave them set. */
static inline unsigned reasons_in_effect(unsigned reasons, double utilisation_percent)
{
    bool idle = (reasons & BIT(THROTTLE_GPU_IDLE)) || utilisation_percent < IDLE_BELOW_PERCENT;
    return idle ? reasons & ~SLOWING_REASONS : reasons;
}

struct sample {
    int64_t time_ns;
    unsigned present;              /* BIT(quantity) for each one that was asked for */
    int32_t holder_pid;            /* who has the device to itself, if above 0. Never recorded */
    double values[QUANTITY_COUNT]; /* NaN where the read failed; meaningless unless present */
};

static inline void sample_set(struct sample *sample, enum quantity quantity, double value)
{
    sample->present |= BIT(quantity);
    sample->values[quantity] = value;
}

static inline bool sample_has(const struct sample *sample, enum quantity quantity)
{
    return sample->present & BIT(quantity);
}

/* The value, or NaN if it was not asked for or could not be read. */
static inline double sample_value(const struct sample *sample, enum quantity quantity)
{
    return sample_has(sample, quantity) ? sample->values[quantity] : NAN;
}

/* nvidia-smi's name: "sw_power_cap". */
const char *throttle_reason_name(enum throttle_reason reason);
