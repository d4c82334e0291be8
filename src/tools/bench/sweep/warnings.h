/* The notes that say how far a sweep's result can be trusted. */
#pragma once

#include "tools/bench/sweep/result.h"

/* Needs the means and the recommendation. */
void add_warnings(struct sweep_result *result);
