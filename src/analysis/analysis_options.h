/* What is asked of an analysis. */
#pragma once

#include "model/choices.h"
#include "model/power_interval.h"
#include "model/window_row.h"

/* Zero asks for nothing more than the figures. */
struct analysis_options {
    struct row_sink rows;    /* takes a row per window; the last come in analysis_finish() */
    struct power_sink power; /* takes every curve in full, in the same way */
    struct factors factors;  /* for carbon and cost */
    struct choices choices;
    bool keeps_shares; /* of ended windows, for analysis_summarise_window() */
    bool wants_curves; /* the first summary after analysis_finish() has them */
};
