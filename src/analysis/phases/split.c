#include "analysis/phases/split.h"

#include <stdlib.h>

/* Beyond one for each state. Repeats do not count, since a stuck sensor fits equal powers well. */
#define FEWEST_SPARE_READINGS 20
/* Twenty starts at random come this close to one place in the period once in 150 times. */
#define IN_STEP_SHARE 0.5
/* Marks that are a millisecond out vary it by 0.03 on the real RTX 3090, where nothing else does.
 */
#define LEAST_SHARE_SD 0.1
/* Chance leaves a minute of the curve within 5% with no counter. The real alias makes it 45%. */
#define ALIASED_UNCERTAINTY 0.15
/* A power limit holds over a second, and a brief phase can draw more. */
#define ABOVE_MOST 1.25
#define LEAST_COVERAGE 0.9

static double energy_j(const struct fit_solution *solution, const double *times_s, int count)
{
    double sum_j = 0;
    for (int i = 0; i < count; i++)
        sum_j += times_s[i] * solution->power_w[i];
    return sum_j;
}

static double uncertainty_j(const struct fit_solution *solution, const double *times_s, int count)
{
    double variance_j2 = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            variance_j2 += times_s[i] * solution->covariance_w2[i][j] * times_s[j];
    return 2 * sqrt(greater(variance_j2, 0));
}

static double fitted_s(const struct slot *slot, int count)
{
    double sum_s = 0;
    for (int i = 0; i < count; i++)
        sum_s += slot->fitted_s[i];
    return sum_s;
}

/* All the fitted time, by the curve. The uncertainty is without the flat share. */
struct whole {
    double energy_j, uncertainty_j;
    double coverage;
    bool by_counter;
};

static struct whole measure_whole(const struct phases *phases, double flat)
{
    struct tally tally = phases_measure_whole(phases);
    double all_j = tally.curve[CURVE_ENERGY_J];
    double near_j = all_j - phases->whole.middles_j;
    double own_j = (tally.uncertainty_j - flat * all_j) * near_j / all_j;
    return (struct whole){near_j, sqrt(own_j * own_j + phases->whole.middles_j2),
                          tally.curve[CURVE_KNOWN_S] / tally.curve[ROW_TIME_S],
                          tally.curve[CURVE_ANCHORED_S] > tally.curve[CURVE_KNOWN_S] / 2};
}

static void share_out(const struct phases *phases, const struct fit_result *result,
                      struct whole whole, double flat, struct slot_energy *energies)
{
    int count = phases->fit.state_count;
    const struct fit_solution *solution = &result->best;
    const double *all_s = phases->whole.fitted_s;
    double all_j = energy_j(solution, all_s, count);
    /* The curve fixes the total, unless it rests on an aliased sensor, which the fit sees through.
     */
    bool is_fixed = whole.by_counter ||
                    whole.uncertainty_j < greater(ALIASED_UNCERTAINTY * whole.energy_j,
                                                  2 * uncertainty_j(solution, all_s, count));
    double scale = is_fixed ? whole.energy_j / all_j : whole.coverage;
    for (size_t i = 0; i < phases->slots.count; i++) {
        const struct slot *slot = &phases->slots.items[i];
        double share = energy_j(solution, slot->fitted_s, count) / all_j;
        double apart_s[MAX_STATES];
        for (int j = 0; j < count; j++)
            apart_s[j] = slot->fitted_s[j] - (is_fixed ? share * all_s[j] : 0);
        double own_j = scale * uncertainty_j(solution, apart_s, count);
        double common_j = is_fixed ? share * whole.uncertainty_j : 0;
        energies[i].stands_out =
            uncertainty_j(&result->as_stated, apart_s, count) * LEAST_SHARE_SD <
            2 * result->level_sd_w * fitted_s(slot, count);
        energies[i].duration_s = fitted_s(slot, count) + slot->middles_s;
        energies[i].energy_j = scale * share * all_j + slot->middles_j;
        energies[i].uncertainty_j = sqrt(own_j * own_j + common_j * common_j + slot->middles_j2) +
                                    flat * energies[i].energy_j;
    }
}

/* Such a sensor sees the same parts of every step, and nothing says which. */
static bool keeps_step(const struct phases *phases)
{
    for (size_t i = 0; i < phases->slots.count; i++) {
        const struct slot *slot = &phases->slots.items[i];
        if (slot->begins >= FEWEST_SPARE_READINGS &&
            hypot(slot->turn_x, slot->turn_y) > IN_STEP_SHARE * slot->begins)
            return true;
    }
    return false;
}

bool split_energy(const struct phases *phases, struct slot_energy energies[SLOT_COUNT])
{
    memset(energies, 0, SLOT_COUNT * sizeof *energies);
    int count = phases->fit.state_count;
    if (phases->out_of_memory || phases->fit.changes < count + FEWEST_SPARE_READINGS ||
        keeps_step(phases))
        return !phases->out_of_memory;
    double flat = channel_flat_uncertainty(timeline_channel(phases->timeline));
    struct whole whole = measure_whole(phases, flat);
    if (!(whole.energy_j > 0 && whole.coverage >= LEAST_COVERAGE))
        return true;

    double mean_w = whole.energy_j / whole.coverage / fitted_s(&phases->whole, count);
    double most_w = timeline_most_w(phases->timeline);
    struct fit_result *result = calloc(1, sizeof *result);
    if (!result)
        return false;
    fit_solve(&phases->fit, mean_w, ABOVE_MOST * most_w, result);
    if (energy_j(&result->best, phases->whole.fitted_s, count) > 0)
        share_out(phases, result, whole, flat, energies);
    free(result);
    return true;
}
