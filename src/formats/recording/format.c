#include "formats/recording/format.h"

#include "base/clock.h"
#include "base/names.h"

#include <math.h>

#define FIELD(owner, key, type, member)                                                            \
    {                                                                                              \
        key, type, offsetof(struct owner, member), sizeof(((struct owner *)0)->member)             \
    }

const struct field origin_fields[] = {
    FIELD(origin, "host", FIELD_STRING, host),
    FIELD(origin, "boot", FIELD_STRING, boot_id),
    FIELD(origin, "job", FIELD_STRING, job),
    FIELD(origin, "id", FIELD_STRING, id),
    FIELD(origin, "outer", FIELD_STRING, outer_ids),
    FIELD(origin, "unreached", FIELD_STRING, unreached_ids),
    FIELD(origin, "rank", FIELD_INT, rank),
    FIELD(origin, "ranks", FIELD_INT, rank_count),
    FIELD(origin, "use_key", FIELD_INT64, use_key),
    FIELD(origin, "unix_offset_ns", FIELD_INT64, unix_offset_ns),
    FIELD(origin, "version", FIELD_STRING, provenance.joules_version),
    FIELD(origin, "user", FIELD_STRING, provenance.user),
    FIELD(origin, "name", FIELD_STRING, provenance.job),
    FIELD(origin, "only_marks", FIELD_FLAG, only_marks),
    FIELD(origin, "step", FIELD_STRING, step),
    FIELD(origin, "restart", FIELD_COUNT, restart_count),
    {0},
};

const struct field channel_fields[] = {
    FIELD(channel, "id", FIELD_STRING, id),
    FIELD(channel, "uid", FIELD_STRING, uid),
    FIELD(channel, "name", FIELD_STRING, name),
    FIELD(channel, "kind", FIELD_KIND, kind),
    FIELD(channel, "parent", FIELD_STRING, parent_uid),
    FIELD(channel, "driver", FIELD_STRING, driver_version),
    FIELD(channel, "shared", FIELD_FLAG, shared),
    FIELD(channel, "estimated", FIELD_FLAG, estimated),
    FIELD(channel, "fallback", FIELD_FLAG, fallback),
    FIELD(channel, "foreign", FIELD_FLAG, foreign),
    FIELD(channel, "remote", FIELD_FLAG, remote),
    FIELD(channel, "coarse", FIELD_FLAG, coarse),
    FIELD(channel, "gated", FIELD_FLAG, gated),
    FIELD(channel, "quantities", FIELD_INT, quantities),
    FIELD(channel, "throttle_reasons", FIELD_INT, throttle_reasons),
    FIELD(channel, "power_period_s", FIELD_DECIMAL, power.period_s),
    FIELD(channel, "power_window_s", FIELD_DECIMAL, power.window_s),
    FIELD(channel, "instant_period_s", FIELD_DECIMAL, instant.period_s),
    FIELD(channel, "instant_window_s", FIELD_DECIMAL, instant.window_s),
    FIELD(channel, "counter_period_s", FIELD_DECIMAL, counter_period_s),
    FIELD(channel, "counter_range_j", FIELD_DECIMAL, counter_range_j),
    FIELD(channel, "rated_power_w", FIELD_DECIMAL, rated_power_w),
    FIELD(channel, "max_step_s", FIELD_DECIMAL, max_step_s),
    FIELD(channel, "power_lag_s", FIELD_DECIMAL, power_lag_s),
    {0},
};

const struct field use_fields[] = {
    FIELD(use, "end_ns", FIELD_INT64, end_ns),
    FIELD(use, "length_ns", FIELD_INT64, length_ns),
    FIELD(use, "own", FIELD_DECIMAL, own.busy_percent),
    FIELD(use, "other", FIELD_DECIMAL, other.busy_percent),
    FIELD(use, "unknown", FIELD_DECIMAL, unknown.busy_percent),
    FIELD(use, "own_holders", FIELD_COUNT, own.holders),
    FIELD(use, "other_holders", FIELD_COUNT, other.holders),
    FIELD(use, "unknown_holders", FIELD_COUNT, unknown.holders),
    FIELD(use, "error", FIELD_DECIMAL, error_percent),
    FIELD(use, "busy_unknown", FIELD_FLAG, busy_unknown),
    {0},
};

const struct field trial_fields[] = {
    FIELD(trial, "search", FIELD_COUNT, search),
    FIELD(trial, "limit_w", FIELD_FIGURE, setting.power_limit_w),
    FIELD(trial, "clock_limit_mhz", FIELD_FIGURE, setting.clock_limit_mhz),
    FIELD(trial, "start_s", FIELD_FIGURE, start_s),
    FIELD(trial, "duration_s", FIELD_FIGURE, duration_s),
    FIELD(trial, "steps", FIELD_FIGURE, steps),
    FIELD(trial, "work", FIELD_FIGURE, work),
    FIELD(trial, "energy_j", FIELD_FIGURE, energy_j),
    FIELD(trial, "energy_change", FIELD_FIGURE, energy_change),
    FIELD(trial, "time_change", FIELD_FIGURE, time_change),
    {0},
};

const struct field tuning_fields[] = {
    FIELD(tuning, "goal", FIELD_STRING, goal),
    FIELD(tuning, "window", FIELD_STRING, window),
    FIELD(tuning, "unit", FIELD_STRING, unit),
    FIELD(tuning, "searches", FIELD_COUNT, searches),
    FIELD(tuning, "chosen_search", FIELD_COUNT, chosen_search),
    FIELD(tuning, "max_slowdown", FIELD_FIGURE, max_slowdown),
    FIELD(tuning, "chosen_at_s", FIELD_FIGURE, chosen_at_s),
    FIELD(tuning, "limit_w", FIELD_FIGURE, setting.power_limit_w),
    FIELD(tuning, "clock_limit_mhz", FIELD_FIGURE, setting.clock_limit_mhz),
    FIELD(tuning, "saving", FIELD_FIGURE, saving),
    FIELD(tuning, "saving_ci95", FIELD_FIGURE, saving_ci95),
    FIELD(tuning, "slowdown", FIELD_FIGURE, slowdown),
    FIELD(tuning, "slowdown_ci95", FIELD_FIGURE, slowdown_ci95),
    FIELD(tuning, "search_s", FIELD_FIGURE, search_s),
    FIELD(tuning, "cost_j", FIELD_FIGURE, cost_j),
    FIELD(tuning, "delay_s", FIELD_FIGURE, delay_s),
    {0},
};

static double differences_per_unit(enum quantity quantity)
{
    if (quantity == COUNTER_J)
        return 1e6;
    return BIT(quantity) & ENERGY_QUANTITIES ? 1e3 : 1;
}

double difference_between(enum quantity quantity, double previous, double value)
{
    double scale = differences_per_unit(quantity);
    return round(value * scale) - round(previous * scale);
}

double add_difference(enum quantity quantity, double previous, double difference)
{
    double scale = differences_per_unit(quantity);
    return (round(previous * scale) + difference) / scale;
}

uint32_t checksum_with(uint32_t checksum, const char *line)
{
    return 31 * checksum + (uint32_t)hash_string(line);
}

void sample_round(struct sample *sample)
{
    sample->time_ns -= sample->time_ns % NS_PER_US;
    FOR_EACH_QUANTITY (quantity, sample->present) {
        double value = sample->values[quantity];
        double scale = quantity == COUNTER_J ? 1e6 : 1e3;
        if (!isfinite(value))
            sample->values[quantity] = NAN;
        else if (fabs(value) < 1e9)
            sample->values[quantity] = round(value * scale) / scale;
    }
}
