#include "timeline/history.h"

#include "base/extremes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TIER_ROWS 2048
#define HEAD_ROWS 64
#define THINNING 8
#define ROWS_AHEAD 8
#define CACHE_LINE_BYTES 64

static double *row_at(const struct history *history, const struct tier *tier, size_t index)
{
    return tier->rows + (index % TIER_ROWS) * history->width;
}

static double time_at(const struct history *history, const struct tier *tier, size_t index)
{
    return row_at(history, tier, index)[ROW_TIME_S];
}

static size_t oldest_index(const struct tier *tier)
{
    return tier->pushed > TIER_ROWS ? tier->pushed - TIER_ROWS : 0;
}

/* A tier grows in powers of two, so that a short run stays small. */
static bool make_room(const struct history *history, struct tier *tier)
{
    if ((tier->pushed & (tier->pushed - 1)) != 0)
        return true;
    double *rows = reallocarray(tier->rows, tier->pushed ? 2 * tier->pushed : 1,
                                history->width * sizeof *rows);
    if (rows)
        tier->rows = rows;
    return rows;
}

/* The tiers of several channels outgrow a core's cache, so the room for later rows is fetched. */
static inline void fetch_ahead(const struct history *history, const struct tier *tier)
{
    const double *row = row_at(history, tier, tier->pushed + ROWS_AHEAD);
    for (size_t i = 0; i < history->width; i += CACHE_LINE_BYTES / sizeof *row)
        __builtin_prefetch(row + i, 1);
}

static inline double *append(const struct history *history, struct tier *tier, const double *row)
{
    if (tier->pushed >= TIER_ROWS)
        fetch_ahead(history, tier);
    else if (!make_room(history, tier))
        return NULL;
    return memcpy(row_at(history, tier, tier->pushed++), row, history->width * sizeof *row);
}

/* The first row later than time_s, or `pushed` if there is none. */
static size_t index_after(const struct history *history, const struct tier *tier, double time_s)
{
    size_t low = oldest_index(tier);
    size_t high = tier->pushed;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (time_at(history, tier, middle) > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static bool reaches_back_to(const struct history *history, const struct tier *tier, double time_s)
{
    return tier->pushed <= TIER_ROWS || time_at(history, tier, oldest_index(tier)) <= time_s;
}

void history_free(struct history *history)
{
    free(history->head.rows);
    for (int i = 0; i < HISTORY_TIERS; i++)
        free(history->tiers[i].rows);
    *history = (struct history){.width = history->width};
}

bool history_push(struct history *history, const double *row)
{
    if (history->head.pushed < HEAD_ROWS && !append(history, &history->head, row))
        return false;
    if (!append(history, history->tiers, row))
        return false;
    double peak = row[ROW_PEAK];
    for (struct tier *tier = history->tiers + 1; tier < history->tiers + HISTORY_TIERS; tier++) {
        tier->peak = greater(tier->peak, peak);
        if ((tier[-1].pushed - 1) % THINNING != 0)
            break;
        double *copy = append(history, tier, row);
        if (!copy)
            return false;
        peak = copy[ROW_PEAK] = tier->peak;
        tier->peak = 0;
    }
    return true;
}

struct bracket history_find(const struct history *history, double time_s)
{
    const struct tier *tier = history->tiers;
    if (time_s < time_at(history, &history->head, history->head.pushed - 1))
        tier = &history->head;
    else
        while (!reaches_back_to(history, tier, time_s) && tier < &history->tiers[HISTORY_TIERS - 1])
            tier++;
    size_t after = index_after(history, tier, time_s);
    return (struct bracket){
        .before = row_at(history, tier, after > oldest_index(tier) ? after - 1 : after),
        .after = row_at(history, tier, after < tier->pushed ? after : after - 1),
        .thinned = tier != &history->head && tier != history->tiers,
    };
}

static double tier_peak(const struct history *history, const struct tier *tier, double begin_s,
                        double end_s)
{
    double peak = 0;
    for (size_t i = index_after(history, tier, begin_s); i < tier->pushed && begin_s < end_s; i++) {
        const double *row = row_at(history, tier, i);
        peak = greater(peak, row[ROW_PEAK]);
        begin_s = row[ROW_TIME_S];
    }
    return peak;
}

double history_peak(const struct history *history, double begin_s, double end_s)
{
    double peak = 0;
    for (int i = 0; i < HISTORY_TIERS && history->tiers[i].pushed; i++) {
        const struct tier *tier = &history->tiers[i];
        double oldest_s = time_at(history, tier, oldest_index(tier));
        peak = greater(peak, tier_peak(history, tier, greater(begin_s, oldest_s), end_s));
        if (reaches_back_to(history, tier, begin_s))
            break;
        end_s = lesser(end_s, oldest_s);
    }
    return peak;
}

void bracket_blend(struct bracket bracket, double time_s, size_t width, double *row)
{
    double step_s = bracket.after[ROW_TIME_S] - bracket.before[ROW_TIME_S];
    double share = step_s > 0 ? (time_s - bracket.before[ROW_TIME_S]) / step_s : 0;
    for (size_t i = 0; i < width; i++)
        row[i] = bracket.before[i] + share * (bracket.after[i] - bracket.before[i]);
}
