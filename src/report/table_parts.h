/* The parts of the table, in the order in which they appear. Each may add nothing. */
#pragma once

#include "model/summary.h"
#include "report/grid.h"

void add_headline(const struct summary *summary, struct page page);
void add_host_table(const struct summary *summary, struct page page);
void add_channel_tables(const struct summary *summary, struct page page);
void add_window_table(const struct summary *summary, struct page page);
void add_note_list(const struct summary *summary, struct page page);

/* What they share. */

/* "Energy" or "Estimate". */
const char *energy_title(const struct summary *summary);
/* Says how many rows were left out, and where to find them. */
void add_omitted_remark(struct grid *grid, size_t omitted, const char *what);
/* "sw_power_cap 40%, hw_slowdown 2.0%": the reasons that slowed a device down, if any did. */
void add_slowdowns(struct text *out, const double *shares);
