#include "analysis/phases/update_times.h"

#include <math.h>

/* The real A100 updates every 101.4 ms. */
#define PERIOD_SPREAD 0.02
/* Of each update's time, as a share of the period. Real traces keep to a line over 16 s. */
#define WANDER 0.0005

struct update_times update_times_new(double stated_period_s)
{
    return (struct update_times){stated_period_s, .period_s = stated_period_s,
                                 .period_s2 = pow(PERIOD_SPREAD * stated_period_s, 2),
                                 .read_s = NAN};
}

static double variance_at_s2(const struct update_times *times, double updates)
{
    return times->time_s2 + 2 * updates * times->covariance_s2 +
           updates * updates * times->period_s2 + fabs(updates) * pow(WANDER * times->period_s, 2);
}

/* An update came between these times. */
static void correct(struct update_times *times, double from_s, double to_s)
{
    double seen_s = (from_s + to_s) / 2;
    double seen_s2 = (to_s - from_s) * (to_s - from_s) / 12;
    double updates = fmax(round((seen_s - times->time_s) / times->period_s), 0);
    times->number += (int64_t)updates;
    times->time_s += updates * times->period_s;
    times->time_s2 = variance_at_s2(times, updates);
    times->covariance_s2 += updates * times->period_s2;

    double miss_s = seen_s - times->time_s;
    /* After a long steady spell, or a pause, the count of updates is a guess. */
    if (12 * times->time_s2 >= times->period_s * times->period_s ||
        fabs(miss_s) > (to_s - from_s) / 2 + times->period_s / 4) {
        times->time_s = seen_s;
        times->time_s2 = seen_s2;
        times->covariance_s2 = 0;
        return;
    }
    double miss_s2 = times->time_s2 + seen_s2;
    double time_gain = times->time_s2 / miss_s2;
    double period_gain = times->covariance_s2 / miss_s2;
    times->time_s += time_gain * miss_s;
    times->period_s = fmax(times->period_s + period_gain * miss_s, times->stated_period_s / 2);
    times->period_s2 -= period_gain * times->covariance_s2;
    times->covariance_s2 *= 1 - time_gain;
    times->time_s2 *= 1 - time_gain;
}

bool update_times_add(struct update_times *times, double read_s, double power_w,
                      struct update *update)
{
    double last_s = times->read_s;
    bool changed = power_w != times->power_w;
    times->read_s = read_s;
    times->power_w = power_w;
    if (isnan(last_s)) {
        times->time_s = read_s - times->period_s / 2;
        times->time_s2 = times->period_s * times->period_s / 12;
    }
    if (!(read_s - last_s < 0.9 * times->stated_period_s)) {
        *update = (struct update){.rough_s = read_s - times->stated_period_s / 2};
        return true;
    }
    int64_t number = times->number;
    if (changed) {
        correct(times, last_s, read_s);
        number = times->number;
    } else {
        /* The value can be the same after an update that has surely come. */
        number += (int64_t)floor((last_s - times->time_s) / times->period_s - 0.25);
        if (number <= times->reported)
            return false;
    }
    times->reported = number;
    *update = (struct update){number, NAN};
    return true;
}

double update_time_s(const struct update_times *times, struct update update, double *variance_s2)
{
    double unknown_s2 = times->period_s * times->period_s / 12;
    double updates = (double)(update.number - times->number);
    bool is_rough = !isnan(update.rough_s);
    /* Reads that slide past the updates err in turn, so the line is far surer than its variance. */
    *variance_s2 = is_rough || 4 * variance_at_s2(times, updates) > unknown_s2 ? unknown_s2 : 0;
    return is_rough ? update.rough_s : times->time_s + updates * times->period_s;
}
