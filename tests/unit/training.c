#include "unit/training.h"

#include "unit/check.h"

#include <math.h>

double next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15); /* SplitMix64 */
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) / 0x1p53;
}

/* Three even draws add up to a bell with a standard deviation of a half. */
static double varied(double value, double spread, uint64_t *random)
{
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += next_random(random);
    return value * (1 + spread * 2 * (sum - 1.5));
}

void training_run(struct training *training, double from_s, double until_s, uint64_t seed)
{
    double energy_j = 0;
    for (double time_s = from_s; time_s < until_s;) {
        for (int i = 0; i < training->phase_count; i++) {
            const struct phase_plan *plan = &training->phases[i];
            double length_s = varied(plan->length_s, training->length_spread, &seed);
            double power_w = varied(plan->power_w, training->power_spread, &seed);
            power_w *= time_s >= training->change_s ? 1 + training->change[i] : 1;
            struct phase_run run = {i, time_s, time_s + length_s, power_w, energy_j};
            assert_true(LIST_APPEND(&training->runs, run));
            time_s = run.end_s;
            energy_j += length_s * (power_w + training->gap_share * (training->idle_w - power_w));
        }
    }
}

static double since_start_j(const struct training *training, double time_s)
{
    size_t low = 0;
    for (size_t high = training->runs.count; high - low > 1;) {
        size_t middle = (low + high) / 2;
        *(training->runs.items[middle].begin_s <= time_s ? &low : &high) = middle;
    }
    const struct phase_run *run = &training->runs.items[low];
    double starts_s = run->begin_s + training->gap_share * (run->end_s - run->begin_s);
    double busy_s = fmin(fmax(time_s, starts_s), run->end_s) - starts_s;
    return run->before_j + run->power_w * busy_s +
           training->idle_w * (time_s - run->begin_s - busy_s);
}

double training_energy_j(const struct training *training, double begin_s, double end_s)
{
    return since_start_j(training, end_s) - since_start_j(training, begin_s);
}
