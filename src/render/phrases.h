/* What the table, the page and the Markdown all say, so that they say it alike. */
#pragma once

#include "base/text.h"
#include "base/units.h"
#include "model/summary.h"

#include <time.h>

#define INCOMPLETE_WARNING "Incomplete: part of the run is missing from this figure."

/* What the ± covers, and what comes on top. */
const char *uncertainty_meaning(const struct summary *summary);
/* More of what comes on top, after a space, where a node's own meter counts; else "". */
const char *node_meter_caveat(const struct summary *summary);

/* "Energy" or "Estimate". */
const char *energy_title(const struct summary *summary);
/* These two add each word after a space, printable, and quoted if it needs to be. */
void add_command_word(struct text *out, const char *word);
void add_command_words(struct text *out, const struct summary *summary);
/* The same with no space before it, and with "..." in place of what is beyond `columns`. */
void add_short_command(struct text *out, const struct summary *summary, size_t columns);
/* False where it is unknown. */
bool utc_date(double unix_s, struct tm *date);
/* What a row of the parts ran, printable, or else how many runs it has. */
void add_part_subject(struct text *out, const struct part_summary *part);
/* How it ended, and whether it is in the total as it should be. Empty if all is well. */
struct label part_caveat(const struct summary *summary, const struct part_summary *part);
/* Whether some part's share is known, and is not simply all of its energy. */
bool parts_have_shares(const struct summary *summary);
/* " (exit status 3)". Empty for a success. */
struct label ending_label(const struct outcome *outcome);
/* Whether the system's total is known, and covers other channels than the job's. */
bool has_wider_system(const struct summary *summary);
/* Empty for a host that is in the job's total as it should be, and whose figures are whole. */
const char *host_caveat(const struct summary *summary, const struct host_summary *host);
/* "measured for 40% of the time" */
struct label coverage_label(double coverage);
/* Empty unless the window's energy is too low, because a device in its total has a gap. */
struct label window_caveat(const struct window_summary *window);
/* Whether its row should stand out as a warning: it has a caveat, or is unresolved. */
bool is_doubtful(const struct window_summary *window);
/* For a legend: its name, and what that means. Empty for the curve. */
const char *window_method_meaning(enum window_method method);
/* "87%". Empty where it is unknown. */
struct label share_label(double share);

/* "sw_power_cap 40%, hw_slowdown 2.0%": the reasons that slowed a device down, if any did. */
void add_slowdowns(struct text *out, const double *shares);
/* Whether a channel would have shown a slowdown. */
bool can_tell_slowdowns(const struct channel_summary *entry);
/* The clock and the throttled shares, as means over the window's devices. */
struct figures mean_status(const struct window_summary *window);
