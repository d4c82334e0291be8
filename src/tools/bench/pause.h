/* A wait that a signal can cut short. */
#pragma once

#include "tools/bench/bench.h"

/* Signals must be held. False if the sweep is interrupted, now or earlier. */
bool pause_for(struct bench *bench, double seconds);
