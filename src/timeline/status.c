#include "timeline/status.h"

#include "base/extremes.h"

#include <math.h>

/* Status is read about once a second, however fast power is. */
#define MIN_MAX_STEP_S 3.0

static void set_rate(struct status_row *rate, int column, double value)
{
    if (!isnan(value)) {
        rate->at[column] = value;
        rate->at[column + 1] = 1;
    }
}

static struct status_row current_rate(const struct status *status)
{
    struct status_row rate = {0};
    FOR_EACH_QUANTITY (quantity, AVERAGED_QUANTITIES)
        set_rate(&rate, status_column(quantity), status->values[quantity]);
    double throttle_bits = status->values[THROTTLE_BITS];
    if (throttle_bits >= 0 && throttle_bits <= UINT32_MAX) {
        unsigned reasons =
            reasons_in_effect((uint32_t)throttle_bits, status->values[UTILISATION_PERCENT]);
        rate.at[STATUS_THROTTLE_S] = 1;
        rate.at[STATUS_THROTTLED] = (reasons & SLOWING_REASONS) != 0;
        for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            rate.at[STATUS_FIRST_REASON + reason] = (reasons >> reason) & 1;
    }
    return rate;
}

/* Returns whether that is a change. */
static bool update(double *kept, double value)
{
    if (value == *kept)
        return false;
    bool still_unknown = isnan(*kept) && isnan(value);
    *kept = value;
    return !still_unknown;
}

static struct status_row grown_to(const struct status *status, double time_s)
{
    struct status_row row = status->row;
    for (int i = ROW_FIRST_SUM; i < STATUS_WIDTH; i++)
        row.at[i] += status->rate.at[i] * (time_s - status->row.at[ROW_TIME_S]);
    row.at[ROW_TIME_S] = time_s;
    return row;
}

static bool change_rate(struct status *status, double time_s, struct status_row rate)
{
    status->row = grown_to(status, time_s);
    status->rate = rate;
    return history_push(&status->history, status->row.at);
}

void status_init(struct status *status, double max_step_s)
{
    *status = (struct status){.history.width = STATUS_WIDTH};
    FOR_EACH_QUANTITY (quantity, ALL_QUANTITIES)
        status->values[quantity] = NAN;
    status_set_max_step(status, max_step_s);
}

void status_set_max_step(struct status *status, double max_step_s)
{
    status->max_step_s = max_step_s > 0 ? greater(max_step_s, MIN_MAX_STEP_S) : INFINITY;
}

void status_free(struct status *status)
{
    history_free(&status->history);
}

bool status_add(struct status *status, double time_s, const struct sample *sample)
{
    bool changed = false;
    FOR_EACH_QUANTITY (quantity, sample->present & (AVERAGED_QUANTITIES | BIT(THROTTLE_BITS)))
        changed |= update(&status->values[quantity], sample->values[quantity]);
    double step_s = time_s - status->last_read_s;
    bool stored = true;
    if (!status->started) {
        stored = status->started = change_rate(status, time_s, current_rate(status));
    } else if (step_s > status->max_step_s) {
        stored = change_rate(status, status->last_read_s, (struct status_row){0}) &&
                 change_rate(status, time_s, current_rate(status));
    } else if (changed) {
        /* The change came at some time between the two readings. */
        stored = change_rate(status, time_s - step_s / 2, current_rate(status));
    }
    status->last_read_s = time_s;
    return stored;
}

struct status_row status_at(const struct status *status, double time_s)
{
    struct status_row row = {0};
    if (!status->started)
        return row;
    if (time_s >= status->row.at[ROW_TIME_S])
        return grown_to(status, lesser(time_s, status->last_read_s + status->max_step_s));
    bracket_blend(history_find(&status->history, time_s), time_s, STATUS_WIDTH, row.at);
    return row;
}
