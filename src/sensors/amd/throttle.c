#include "sensors/amd/throttle.h"

#include "base/extremes.h"

#include <math.h>
#include <string.h>

#define STATUS_POWER_OR_CURRENT UINT64_C(0x0000000000ff00ff)
#define STATUS_TEMPERATURE UINT64_C(0x00003fff00000000)
#define STATUS_HOTSPOT (UINT64_C(1) << 36)
#define STATUS_PROCHOT UINT64_C(0x0000c00000000000)

static unsigned bits_from_status(uint64_t status)
{
    return (status & STATUS_POWER_OR_CURRENT ? BIT(THROTTLE_SW_POWER_CAP) : 0) |
           (status & STATUS_TEMPERATURE ? BIT(THROTTLE_SW_THERMAL_SLOWDOWN) : 0) |
           (status & STATUS_PROCHOT ? BIT(THROTTLE_HW_THERMAL_SLOWDOWN) : 0);
}

/* Expects the next step to be like the last, and makes up for what earlier answers got wrong. */
static unsigned choose_bit(struct amd_throttle *throttle, enum throttle_reason reason,
                           double throttled_ticks, double ticks)
{
    throttled_ticks = confined(throttled_ticks, 0, ticks);
    double *owed_ticks = &throttle->owed_ticks[reason];
    if (throttle->showing)
        *owed_ticks += throttled_ticks - (throttle->shown & BIT(reason) ? ticks : 0);
    return throttled_ticks > 0 && *owed_ticks + throttled_ticks >= ticks / 2 ? BIT(reason) : 0;
}

static unsigned bits_from_residency(struct amd_throttle *throttle, const double *rise)
{
    double ticks = rise[RESIDENCY_TICKS];
    /* The three may overlap, so the largest is all that is certain. */
    double thermal = fmax(rise[RESIDENCY_SOCKET_THERMAL],
                          fmax(rise[RESIDENCY_REGULATOR_THERMAL], rise[RESIDENCY_MEMORY_THERMAL]));
    return choose_bit(throttle, THROTTLE_SW_POWER_CAP, rise[RESIDENCY_POWER], ticks) |
           choose_bit(throttle, THROTTLE_SW_THERMAL_SLOWDOWN, thermal, ticks) |
           choose_bit(throttle, THROTTLE_HW_THERMAL_SLOWDOWN, rise[RESIDENCY_PROCHOT], ticks);
}

bool amd_throttle_is_reported(const struct amd_metrics *metrics)
{
    return metrics->has_throttle_status || (!isnan(metrics->residency[RESIDENCY_TICKS]) &&
                                            !isnan(metrics->residency[RESIDENCY_POWER]));
}

double amd_throttle_bits(struct amd_throttle *throttle, const struct amd_metrics *metrics)
{
    if (metrics->has_throttle_status)
        return bits_from_status(metrics->throttle_status &
                                ~(throttle->ignores_hotspot ? STATUS_HOTSPOT : 0));

    double rise[RESIDENCY_COUNT];
    for (size_t i = 0; i < RESIDENCY_COUNT; i++)
        rise[i] = throttle->counting ? metrics->residency[i] - throttle->residency[i] : NAN;
    if (rise[RESIDENCY_TICKS] == 0) /* the driver's cached copy */
        return throttle->showing ? (double)throttle->shown : NAN;
    memcpy(throttle->residency, metrics->residency, sizeof throttle->residency);
    throttle->counting = true;

    bool measured = rise[RESIDENCY_TICKS] > 0; /* not after a failed read, a reset or a wrap */
    throttle->shown = measured ? bits_from_residency(throttle, rise) : 0;
    throttle->showing = measured;
    return measured ? (double)throttle->shown : NAN;
}
