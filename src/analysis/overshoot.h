/*
 * A counter's correction goes to the readings on both sides of a change of load, and can push one
 * far beyond what was read: to 0 W where a load ends. In truth the change came sooner or later.
 */
#pragma once

#include <stddef.h>

struct held_power {
    double duration_s;
    double power_w; /* by the curve */
    double read_w;  /* by the power readings alone. Where it is NaN, the curve is left alone */
};

/* Moves the energy that lies beyond the readings' range to the nearest times with room for it. */
void spread_overshoot(struct held_power *items, size_t count);
