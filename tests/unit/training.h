/* A training loop: steps of a few phases, each with its own power, whose true energy is known. */
#pragma once

#include "base/array.h"

#include <stdint.h>

#define MAX_PHASES 6

struct phase_plan {
    const char *name; /* NULL where the program marks no window */
    double length_s, power_w;
};

struct phase_run {
    int phase;
    double begin_s, end_s, power_w;
    double before_j; /* the energy from the loop's start to its own */
};

struct training {
    struct phase_plan phases[MAX_PHASES];
    int phase_count;
    double length_spread, power_spread;  /* standard deviations, as shares */
    double gap_share;                    /* of each phase, at its start, for which the GPU idles */
    double change_s, change[MAX_PHASES]; /* from then on, each power is higher by this share */
    double idle_w;                       /* before the loop and after it */
    LIST(struct phase_run) runs;
};

/* Evenly spread over 0 to 1. */
double next_random(uint64_t *state);

/* Fills `runs` with whole steps, which the caller frees. */
void training_run(struct training *training, double from_s, double until_s, uint64_t seed);
double training_energy_j(const struct training *training, double begin_s, double end_s);
