/* A sweep's tables, each with a row per point, for the terminal, the page and Markdown alike. */
#pragma once

#include "render/text/grid.h"
#include "tools/bench/sweep/result.h"

/* Shows a grid and frees its rows. */
typedef void grid_viewer(void *self, const char *caption, struct grid *grid);

void show_sweep_grids(const struct sweep_result *result, grid_viewer *show, void *self);
