/* The figures that follow from a run's total: its share, net energy, work, carbon and cost. */
#pragma once

#include "base/units.h"
#include "model/summary.h"

#define WORK_TITLE "Work"

struct figure_line {
    const char *title;  /* "CO2e" */
    struct label value; /* "1.20 ± 0.02 kg" */
    struct text detail; /* "at 380 g/kWh, for 4 GPUs": it always names the scope */
};

/* Empty when zeroed. */
struct figure_lines {
    struct figure_line *items;
    size_t count, capacity;
};

/* Whether the job's share is known, and others' work may be in the total. */
bool has_share(const struct summary *summary);

/* Adds a line for each that is known. False when memory runs out. */
bool figure_lines_make(const struct summary *summary, struct figure_lines *lines);
void figure_lines_free(struct figure_lines *lines);
