#include "analysis/window_fit.h"

#include "analysis/phases/equations.h"
#include "base/extremes.h"

/* The fit must have seen nearly all of a name's time, which it does not of bins. */
#define LEAST_SEEN_SHARE 0.9
#define MOST_BINNED_SHARE 0.01
/* With a wider uncertainty than these, a figure says no more than the mean power does. */
#define UNRESOLVED_BY_CURVE 0.25
#define UNRESOLVED_BY_FIT 1.0

/* The fit's figures for the time that it saw, and the curve's share for the rest. */
static bool combine(const struct slot_energy *fitted, const struct tally *tally, double *energy_j,
                    double *uncertainty_j)
{
    double seen = fitted->duration_s / tally->curve[ROW_TIME_S];
    if (!(seen >= LEAST_SEEN_SHARE && seen <= 1 / LEAST_SEEN_SHARE))
        return false;
    *energy_j = greater(fitted->energy_j + (1 - seen) * tally->curve[CURVE_ENERGY_J], 0);
    *uncertainty_j = fitted->uncertainty_j + fabs(1 - seen) * tally->uncertainty_j;
    return true;
}

/* Whether the fit could halve its uncertainty. It cannot do better than the curve's whole does. */
static bool may_gain(const struct window_totals *windows, unsigned channel,
                     const struct tally *whole)
{
    if (!windows || windows->count < FEWEST_WINDOWS || windows->channels.count <= channel)
        return false;
    const struct tally *own = &windows->channels.items[channel].tally;
    double least = 2 * whole->uncertainty_j / whole->curve[CURVE_ENERGY_J];
    return own->uncertainty_j > lesser(least, UNRESOLVED_BY_CURVE) * own->curve[CURVE_ENERGY_J];
}

bool window_fit_solve(struct window_fit *fit, struct phases *phases, unsigned channel,
                      const struct window_totals *const slotted[SLOT_COUNT],
                      const struct tally *pauses)
{
    struct tally whole = phases_measure_whole(phases);
    bool is_solved = false;
    fit->is_used = false;
    for (int slot = 0; slot < SLOT_COUNT && !fit->is_used; slot++) {
        if (!may_gain(slotted[slot], channel, &whole))
            continue;
        if (!is_solved) {
            phases_use_all_readings(phases);
            if (!split_energy(phases, fit->energies))
                return false;
            is_solved = true;
        }
        const struct tally *tally = &slotted[slot]->channels.items[channel].tally;
        double energy_j;
        double uncertainty_j;
        fit->is_used =
            fit->energies[slot].stands_out &&
            combine(&fit->energies[slot], tally, &energy_j, &uncertainty_j) &&
            uncertainty_j < lesser(tally->uncertainty_j / 2, UNRESOLVED_BY_CURVE * energy_j);
    }
    /* The fit takes binned windows for pauses, and then cannot tell either from the other. */
    double unseen_s = fabs(fit->energies[OUTSIDE_SLOT].duration_s - pauses->curve[ROW_TIME_S]);
    fit->is_used &= unseen_s < MOST_BINNED_SHARE * whole.curve[ROW_TIME_S];
    return !phases->out_of_memory;
}

bool window_fit_apply(const struct window_fit *fit, int slot, bool is_repeated, struct tally *tally)
{
    double energy_j;
    double uncertainty_j;
    if (!fit->is_used || !combine(&fit->energies[slot], tally, &energy_j, &uncertainty_j))
        return false;
    /* The curve knows a long window well, and the fit must not take it beyond that. */
    double curve_j = tally->curve[CURVE_ENERGY_J];
    double moved_j = fabs(energy_j - curve_j);
    if (moved_j > tally->uncertainty_j && tally->uncertainty_j < UNRESOLVED_BY_CURVE * curve_j)
        return false;
    /* Within that, every name takes the fit's figure, so that they add up. */
    bool is_surer = is_repeated && uncertainty_j < 0.9 * tally->uncertainty_j;
    tally->curve[CURVE_ENERGY_J] = energy_j;
    if (uncertainty_j > energy_j)
        uncertainty_j = greater(uncertainty_j, curve_j);
    tally->uncertainty_j =
        is_surer ? uncertainty_j
                 : confined(uncertainty_j, tally->uncertainty_j, tally->uncertainty_j + moved_j);
    return is_surer;
}

enum window_method window_settle_method(const struct window_totals *windows, struct tally *tally,
                                        bool by_fit, double resolution_s)
{
    double length_s = fmax(windows->summed_s, windows->duration_s) / (double)windows->count;
    double widest = by_fit ? UNRESOLVED_BY_FIT : UNRESOLVED_BY_CURVE;
    double energy_j = tally->curve[CURVE_ENERGY_J];
    if (!(length_s < resolution_s && tally->uncertainty_j > widest * energy_j))
        return by_fit ? WINDOW_FIT : WINDOW_CURVE;
    tally->uncertainty_j = greater(tally->uncertainty_j, energy_j);
    return WINDOW_UNRESOLVED;
}
