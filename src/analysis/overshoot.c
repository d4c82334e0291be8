#include "analysis/overshoot.h"

#include "base/extremes.h"

struct power_range {
    double low_w, high_w;
};

static struct power_range allowed_range(const struct held_power *items, size_t count)
{
    struct power_range read = {INFINITY, 0};
    double energy_j = 0;
    double duration_s = 0;
    for (const struct held_power *item = items; item < items + count; item++) {
        if (isnan(item->read_w))
            continue;
        read.low_w = lesser(read.low_w, item->read_w);
        read.high_w = greater(read.high_w, item->read_w);
        energy_j += item->power_w * item->duration_s;
        duration_s += item->duration_s;
    }
    /* It must hold the mean, or the energy would not fit. */
    return (struct power_range){lesser(read.low_w, energy_j / duration_s),
                                greater(read.high_w, energy_j / duration_s)};
}

/* Gives it as much of energy_j, which may be negative, as it has room for. Returns the rest. */
static double add_within(struct held_power *item, struct power_range range, double energy_j)
{
    if (isnan(item->read_w))
        return energy_j;
    double least_j = lesser(range.low_w - item->power_w, 0) * item->duration_s;
    double most_j = greater(range.high_w - item->power_w, 0) * item->duration_s;
    double added_j = confined(energy_j, least_j, most_j);
    item->power_w += added_j / item->duration_s;
    return energy_j - added_j;
}

void spread_overshoot(struct held_power *items, size_t count)
{
    struct power_range range = allowed_range(items, count);
    double excess_j = 0; /* what finds no room waits for an excess of the other sign */
    for (size_t i = 0; i < count; i++) {
        if (isnan(items[i].read_w))
            continue;
        double confined_w = confined(items[i].power_w, range.low_w, range.high_w);
        excess_j += (items[i].power_w - confined_w) * items[i].duration_s;
        items[i].power_w = confined_w;
        for (size_t distance = 0; distance < count && excess_j != 0; distance++) {
            if (distance <= i)
                excess_j = add_within(&items[i - distance], range, excess_j);
            if (i + distance < count)
                excess_j = add_within(&items[i + distance], range, excess_j);
        }
    }
}
