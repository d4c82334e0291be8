#include "model/series.h"

#include "base/clock.h"
#include "base/extremes.h"

#include <math.h>
#include <stdlib.h>

#define FINEST_BIN_NS (25 * NS_PER_MS)
/* Less than this is rounding noise in the timeline's running sums. */
#define LEAST_SHARE 1e-4

static void level_join(struct bin_statistics *level, const struct bin_statistics *more)
{
    if (more->seconds <= 0)
        return;
    bool is_first = level->seconds <= 0;
    level->low = is_first ? more->low : fmin(level->low, more->low);
    level->high = is_first ? more->high : fmax(level->high, more->high);
    level->sum += more->sum;
    level->seconds += more->seconds;
}

/* Adds a later interval of the same devices. */
static void bin_extend(struct bin *bin, const struct bin *more)
{
    for (int i = 0; i < MEASURE_COUNT; i++)
        level_join(&bin->levels[i], &more->levels[i]);
    bin->powered_s += more->powered_s;
    bin->reasons |= more->reasons;
}

static struct bin_statistics level_of(double mean, double high, double seconds)
{
    return isnan(mean) ? (struct bin_statistics){0}
                       : (struct bin_statistics){mean * seconds, seconds, mean, high};
}

static struct bin bin_of(const struct figures *figures)
{
    struct bin bin = {.powered_s = figures->coverage * figures->duration_s};
    double throttled = NAN;
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        if (!(SLOWING_REASONS & BIT(reason)))
            continue;
        throttled = fmax(throttled, figures->throttle[reason]);
        bin.reasons |= figures->throttle[reason] > LEAST_SHARE ? BIT(reason) : 0;
    }
    throttled = throttled <= LEAST_SHARE ? 0 : throttled;
    double seconds = figures->duration_s;
    bin.levels[MEASURE_POWER_W] =
        level_of(figures->mean_power_w, figures->peak_power_w, bin.powered_s);
    FOR_EACH_QUANTITY (quantity, CHARTED_QUANTITIES)
        bin.levels[measure_of(quantity)] =
            level_of(figures->means[quantity], figures->means[quantity], seconds);
    bin.levels[MEASURE_THROTTLED_SHARE] = level_of(throttled, throttled, seconds);
    return bin;
}

/* What bin `index` would hold after so many more halvings. */
static struct bin widened_bin(const struct series *series, size_t index, int halvings)
{
    struct bin bin = {0};
    for (size_t i = index << halvings; i < series->bins.count && i >> halvings == index; i++)
        bin_extend(&bin, &series->bins.items[i]);
    return bin;
}

static void halve(struct series *series)
{
    size_t count = (series->bins.count + 1) / 2;
    for (size_t i = 0; i < count; i++)
        series->bins.items[i] = widened_bin(series, i, 1);
    series->bins.count = count;
    series->halvings++;
}

static struct bin *bin_at(struct series *series, size_t index)
{
    while (series->bins.count <= index)
        if (!LIST_ADD(&series->bins))
            return NULL;
    return &series->bins.items[index];
}

void series_free(struct series *series)
{
    free(series->bins.items);
    *series = (struct series){0};
}

int64_t series_bin_ns(const struct series *series)
{
    return FINEST_BIN_NS << series->halvings;
}

void series_widen_to(struct series *series, int64_t time_ns, int64_t bin_count)
{
    while (time_ns / series_bin_ns(series) >= (bin_count < MAX_BINS ? bin_count : MAX_BINS))
        halve(series);
}

bool series_add(struct series *series, int64_t begin_ns, const struct figures *figures)
{
    series_widen_to(series, begin_ns, MAX_BINS);
    struct bin *bin = bin_at(series, (size_t)(begin_ns / series_bin_ns(series)));
    struct bin more = bin_of(figures);
    if (bin)
        bin_extend(bin, &more);
    return bin;
}

bool series_stack(struct series *series, const struct series *more)
{
    while (series->halvings < more->halvings)
        halve(series);
    int halvings = series->halvings - more->halvings;
    for (size_t i = 0; i << halvings < more->bins.count; i++) {
        struct bin *bin = bin_at(series, i);
        if (!bin)
            return false;
        struct bin beside = widened_bin(more, i, halvings);
        double powered_s = fmax(bin->powered_s, beside.powered_s);
        bin_extend(bin, &beside);
        bin->powered_s = powered_s;
    }
    return true;
}

void series_fit(struct series *series, size_t bin_count)
{
    if (series->bins.count <= bin_count || bin_count == 0)
        return;
    while (series->bins.count > bin_count)
        halve(series);
    /* Thousands of hosts may be kept, so each gives back the room that it no longer needs. */
    struct bin *fewer = reallocarray(series->bins.items, bin_count, sizeof *fewer);
    if (fewer) {
        series->bins.items = fewer;
        series->bins.capacity = bin_count;
    }
}

void series_clip(struct series *series, int64_t begin_ns, int64_t end_ns)
{
    int64_t bin_ns = series_bin_ns(series);
    for (size_t i = 0; i < series->bins.count; i++)
        if ((int64_t)(i + 1) * bin_ns <= begin_ns || (int64_t)i * bin_ns >= end_ns)
            series->bins.items[i] = (struct bin){0};
}

void series_confine_power(struct series *series, double low_w, double high_w)
{
    for (size_t i = 0; i < series->bins.count; i++) {
        struct bin_statistics *level = &series->bins.items[i].levels[MEASURE_POWER_W];
        level->sum = confined(level->sum, low_w * level->seconds, high_w * level->seconds);
        level->low = confined(level->low, low_w, high_w);
        level->high = confined(level->high, low_w, high_w);
    }
}

double level_mean(const struct bin_statistics *level)
{
    return level->seconds > 0 ? level->sum / level->seconds : NAN;
}

double bin_total_w(const struct bin *bin)
{
    return bin->powered_s > 0 ? bin->levels[MEASURE_POWER_W].sum / bin->powered_s : NAN;
}
