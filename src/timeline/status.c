#include "timeline/status.h"

#include "base/array.h"
#include "base/extremes.h"

#include <math.h>

/* Status is read about once a second, however fast power is. */
#define MIN_MAX_STEP_S 3.0

static const enum quantity summed[] = {CLOCK_MHZ, TEMPERATURE_C, UTILISATION_PERCENT,
                                       THROTTLE_BITS};

static struct status_row rate_of(const double *values)
{
    struct status_row rate = {0};
    for (int i = 0; i < 3; i++) {
        if (!isnan(values[i])) {
            rate.at[STATUS_CLOCK + 2 * i] = values[i];
            rate.at[STATUS_CLOCK_S + 2 * i] = 1;
        }
    }
    if (values[3] >= 0 && values[3] <= UINT32_MAX) {
        rate.at[STATUS_THROTTLE_S] = 1;
        rate.at[STATUS_THROTTLED] = is_throttled((uint32_t)values[3]);
        for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            rate.at[STATUS_FIRST_REASON + reason] = ((uint32_t)values[3] >> reason) & 1;
    }
    return rate;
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
    *status = (struct status){
        .history.width = STATUS_WIDTH,
        .max_step_s = max_step_s > 0 ? greater(max_step_s, MIN_MAX_STEP_S) : INFINITY,
        .values = {NAN, NAN, NAN, NAN},
    };
}

void status_free(struct status *status)
{
    history_free(&status->history);
}

bool status_add(struct status *status, double time_s, const struct sample *sample)
{
    bool changed = false;
    for (size_t i = 0; i < COUNT_OF(summed); i++) {
        double value =
            sample_has(sample, summed[i]) ? sample->values[summed[i]] : status->values[i];
        changed |= value != status->values[i] && !(isnan(value) && isnan(status->values[i]));
        status->values[i] = value;
    }
    double step_s = time_s - status->last_read_s;
    bool stored = true;
    if (!status->started) {
        stored = status->started = change_rate(status, time_s, rate_of(status->values));
    } else if (step_s > status->max_step_s) {
        stored = change_rate(status, status->last_read_s, (struct status_row){0}) &&
                 change_rate(status, time_s, rate_of(status->values));
    } else if (changed) {
        /* The change came at some time between the two readings. */
        stored = change_rate(status, time_s - step_s / 2, rate_of(status->values));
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
