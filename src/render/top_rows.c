#include "render/top_rows.h"

#include "render/phrases.h"

#include <math.h>

static double weight_of(double energy_j)
{
    return isnan(energy_j) ? -INFINITY : energy_j;
}

/* Its place in `kept`. Of equals, the last. */
static size_t lightest_of(const struct summary *summary, weigher *weigh, const size_t *kept,
                          size_t count)
{
    size_t lightest = 0;
    for (size_t i = 1; i < count; i++)
        if (weigh(summary, kept[i]) <= weigh(summary, kept[lightest]))
            lightest = i;
    return lightest;
}

double host_weight(const struct summary *summary, size_t index)
{
    const struct host_summary *host = &summary->hosts.items[index];
    return host->complete && host->scope == summary->scope ? weight_of(host->total.energy_j)
                                                           : INFINITY;
}

double channel_weight(const struct summary *summary, size_t index)
{
    const struct figures *figures = &summary->channels.items[index].figures;
    return has_gap(figures) ? INFINITY : weight_of(figures->energy_j);
}

double window_weight(const struct summary *summary, size_t index)
{
    return weight_of(summary->windows.items[index].total.energy_j);
}

size_t top_rows(const struct summary *summary, size_t count, weigher *weigh, size_t *kept,
                size_t limit)
{
    size_t kept_count = 0;
    size_t lightest = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept_count == limit) {
            if (weigh(summary, i) <= weigh(summary, kept[lightest]))
                continue;
            memmove(kept + lightest, kept + lightest + 1, (--kept_count - lightest) * sizeof *kept);
        }
        kept[kept_count++] = i;
        if (kept_count == limit)
            lightest = lightest_of(summary, weigh, kept, limit);
    }
    return kept_count;
}
