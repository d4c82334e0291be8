/* The scorecard's simulated half: a seeded grid on a driven clock. See bench/scorecard. */
#pragma once

#include "unit/simulation.h"

#define LEAST_COVERAGE 0.93

struct sensor_case {
    const char *name;
    enum card card;
};

extern const struct sensor_case sensor_cases[];
extern const size_t sensor_case_count;

/* How some figures compare with the truth. Errors and uncertainties are shares of the truth. */
struct score {
    LIST(double) errors, uncertainties;
    size_t covered;
};

void score_add(struct score *score, double energy_j, double uncertainty_j, double true_j);
double score_coverage(const struct score *score);
/* Prints the median error, its 95th percentile, the coverage and the median ±, and frees it. */
void score_print(struct score *score);
void score_print_heading(void);

struct grid_options {
    bool quick;       /* fewer cells */
    const char *only; /* the cells whose label contains this */
};

/* Each prints a table, and returns how many of its cells miss their target. */
int score_windows(struct grid_options options);
int score_phases(struct grid_options options);
