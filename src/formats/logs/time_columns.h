/* What the times of a log and of a file of windows have in common. */
#pragma once

#include "formats/logs/amount.h"
#include "formats/logs/stamps.h"

/*
 * Sets the format's form and scale from one cell, and from the unit that its column's name gives.
 * The scale of an elapsed time is 0 if neither has a unit.
 */
void find_time_form(const char *cell, struct unit named, struct stamp_format *format);
