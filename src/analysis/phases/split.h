/* A channel's energy, split among the slots by the fit. */
#pragma once

#include "analysis/phases/phases.h"

struct slot_energy {
    double duration_s; /* 0 where the fit has nothing to say */
    double energy_j, uncertainty_j;
    bool stands_out; /* its share of a reading varies by far more than errors of timing make it */
};

/* Fills one for each slot, from phases whose readings have all been used. False when memory runs
 * out. */
bool split_energy(const struct phases *phases, struct slot_energy energies[SLOT_COUNT]);
