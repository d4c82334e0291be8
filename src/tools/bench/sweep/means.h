/* The means of each point's runs. */
#pragma once

#include "tools/bench/sweep/result.h"

/* Chooses the unit of work that costs are per, and fills in the points. */
void compute_means(struct sweep_result *result);
