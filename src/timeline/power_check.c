#include "timeline/power_check.h"

#include "base/extremes.h"

#include <math.h>

/* A real sensor's last digit never rests this long while the device warms or its load changes. */
#define STUCK_AFTER_S 30
#define STUCK_TEMPERATURE_C 10
#define STUCK_UTILISATION_PERCENT 50
/* Spikes of twice a limit are real. Laptop GPUs with limits up to 175 W falsely read 590 W. */
#define LIMITS_TO_IMPOSSIBLE 3
#define ABOVE_LIMITS_W 50
/* Eight GPUs that idle at 15 W and draw 450 W each rise 30 times. No machine rises much more. */
#define PEAKS_TO_LEAP 50
#define ABOVE_PEAKS_W 1000

/* An accelerator that reads 0 W has a sensor that does not work, unless it is off and idle. */
static bool may_draw_nothing(const struct channel *channel, const struct sample *sample)
{
    if (channel->gated)
        return !(sample_value(sample, UTILISATION_PERCENT) > 0);
    return !kind_is_accelerator(channel->kind) && channel->kind != KIND_MODULE;
}

static bool is_impossible(const struct channel *channel, const struct sample *sample,
                          double limit_w, double power_w)
{
    return power_w < 0 || (power_w == 0 && !may_draw_nothing(channel, sample)) ||
           power_w == UNKNOWN_POWER_W || power_w > channel_ceiling_w(channel) ||
           (limit_w > 0 && power_w > LIMITS_TO_IMPOSSIBLE * limit_w + ABOVE_LIMITS_W);
}

/*
 * A logger that divides a counter's steps by time gives one huge reading where the counter wraps.
 * A second in a row is believed, since a cluster may just have been switched on.
 */
static bool is_lone_leap(struct power_check *check, const struct channel *channel,
                         enum quantity quantity, double power_w)
{
    double known_w = greater(check->peak_w, channel->usual_power_w);
    if (known_w > 0 && power_w > PEAKS_TO_LEAP * known_w + ABOVE_PEAKS_W &&
        !(check->leapt & BIT(quantity))) {
        check->leapt |= BIT(quantity);
        return true;
    }
    check->leapt &= ~BIT(quantity);
    check->peak_w = greater(check->peak_w, power_w);
    return false;
}

static double widen(struct extent *extent, double value)
{
    *extent = (struct extent){lesser(extent->low, value), greater(extent->high, value)};
    return extent->high - extent->low;
}

static void watch_for_stuck_power(struct power_check *check, double time_s,
                                  const struct sample *sample, struct findings *findings)
{
    double power_w = sample->values[POWER_W];
    double temperature_c = sample_value(sample, TEMPERATURE_C);
    double utilisation_percent = sample_value(sample, UTILISATION_PERCENT);
    if (power_w != check->same_power_w) {
        check->same_power_w = power_w;
        check->same_since_s = time_s;
        check->temperature_c = (struct extent){temperature_c, temperature_c};
        check->utilisation_percent = (struct extent){utilisation_percent, utilisation_percent};
        return;
    }
    double warmed_c = widen(&check->temperature_c, temperature_c);
    double loaded_percent = widen(&check->utilisation_percent, utilisation_percent);
    double same_s = time_s - check->same_since_s;
    /* Sensors that give whole watts do rest, on a device that is held at its limit. */
    bool telling = loaded_percent >= STUCK_UTILISATION_PERCENT ||
                   (warmed_c >= STUCK_TEMPERATURE_C && power_w != floor(power_w));
    if (telling && same_s > STUCK_AFTER_S && same_s > findings->stuck_power_s) {
        findings->stuck_power_w = power_w;
        findings->stuck_power_s = same_s;
    }
}

unsigned power_check_sample(struct power_check *check, const struct channel *channel, double time_s,
                            const struct sample *sample, struct findings *findings)
{
    unsigned failed = 0;
    unsigned worked = 0;
    check->limit_w = greater(check->limit_w, sample_value(sample, POWER_LIMIT_W));
    FOR_EACH_QUANTITY (quantity, sample->present & ENERGY_QUANTITIES) {
        double value = sample->values[quantity];
        if (isnan(value)) {
            failed |= BIT(quantity);
        } else if (quantity != COUNTER_J &&
                   (is_impossible(channel, sample, check->limit_w, value) ||
                    is_lone_leap(check, channel, quantity, value))) {
            findings->negative_readings += value < 0;
            findings->impossible_readings++;
            findings->impossible_w = value;
        } else {
            worked |= BIT(quantity);
        }
    }
    findings->has_drawn_power = check->peak_w > 0;
    findings->failed_reads += failed && !worked;
    if (worked & BIT(POWER_W))
        watch_for_stuck_power(check, time_s, sample, findings);
    return failed | worked;
}
