/* The sections of a run's page, in the order in which they appear. Each may add nothing. */
#pragma once

#include "render/html/document.h"
#include "render/phrases.h"

/* The command, its hosts and its date. */
void begin_run_page(const struct summary *summary, struct text *out);
void add_tuning_section(const struct summary *summary, struct text *out);
void add_part_section(const struct summary *summary, struct text *out);
void add_share_section(const struct summary *summary, struct text *out);
void add_window_section(const struct summary *summary, struct text *out);
void add_chart_section(const struct summary *summary, struct text *out);
void add_host_section(const struct summary *summary, struct text *out);
void add_channel_section(const struct summary *summary, struct text *out);
