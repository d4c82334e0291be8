/* What a sweep's table, its page and its Markdown all say, so that they say it alike. */
#pragma once

#include "render/phrases.h"
#include "tools/bench/sweep/result.h"

/* With the prefix that suits `least`, so that the figures of one column can be compared. */
struct label prefixed_mean_label(struct mean mean, double least, const char *unit);
struct label mean_energy_label(struct mean energy_j, double least_j);
struct label mean_duration_label(struct mean duration_s);
struct label mean_power_label(struct mean power_w);
struct label mean_number_label(struct mean number);
/* "5", or "4 of 5" where some were left out. */
struct label runs_label(const struct sweep_point *point);
/* "-20.1% to -16.3%". Empty where it is unknown. */
struct label interval_label(struct change change);

/* " for 2 GPUs", and the window if one is judged. */
void add_judged_scope(struct text *out, const struct sweep_result *result);
/* "Energy for 2 GPUs, per run. The idle draw was 120 W." Empty if nothing ran. */
void add_sweep_subject(struct text *out, const struct sweep_result *result);
/* "Least energy × time" */
struct label goal_label(const struct sweep_result *result, enum goal goal);
/* What follows the chosen point: "uses 12% less energy and takes 3.0% longer than ..." */
void add_choice_outcome(struct text *out, const struct sweep_result *result, enum goal goal);
/* "These runs cannot tell it from 200 W and 300 W." Empty where they can. */
void add_choice_warning(struct text *out, const struct sweep_result *result, enum goal goal);
/* What ± means here. */
const char *interval_meaning(const struct sweep_result *result);
