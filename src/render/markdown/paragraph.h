/* A run in one paragraph, which must stay true when it is pasted without the tables. */
#pragma once

#include "base/units.h"
#include "model/summary.h"

void add_run_paragraph(struct text *out, const struct summary *summary);
/* "0.0303 ± 0.0004 kWh", since papers and model cards use that unit at any size. */
struct label kilowatt_hours_label(double energy_j, double uncertainty_j);
