/* Makes a sweep's measurements in order: idle, the warm-ups, and then each round of runs. */
#pragma once

#include "tools/bench/bench.h"

/* False, after saying why, if it stopped short. */
bool run_sweep(struct bench *bench);
