#include "grid.h"

#include "base/number.h"
#include "unit/check.h"

#include <stdio.h>
#include <stdlib.h>

const struct sensor_case sensor_cases[] = {
    {"H100", H100}, {"Ada", RTX3090},           {"A100", A100}, {"V100", V100}, {"MI200", MI200},
    {"Cray", CRAY}, {"counter", COUNTER_ALONE},
};
const size_t sensor_case_count = COUNT_OF(sensor_cases);

void score_add(struct score *score, double energy_j, double uncertainty_j, double true_j)
{
    assert_true(LIST_APPEND(&score->errors, fabs(energy_j / true_j - 1)));
    assert_true(LIST_APPEND(&score->uncertainties, uncertainty_j / true_j));
    score->covered += fabs(energy_j - true_j) <= uncertainty_j;
}

double score_coverage(const struct score *score)
{
    return (double)score->covered / (double)score->errors.count;
}

void score_print_heading(void)
{
    printf(" | median    95th within       ±");
}

void score_print(struct score *score)
{
    size_t count = score->errors.count;
    printf(" | %5.1f%% %6.1f%% %5.0f%% %6.1f%%", 100 * quantile(score->errors.items, count, 0.5),
           100 * quantile(score->errors.items, count, 0.95), 100 * score_coverage(score),
           100 * quantile(score->uncertainties.items, count, 0.5));
    free(score->errors.items);
    free(score->uncertainties.items);
}
