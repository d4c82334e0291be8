/* Work, and what it cost, in the units of its field. */
#pragma once

#include "base/units.h"
#include "model/summary.h"

/* Whether it is "flop", or a multiple such as "TFLOPs". */
bool is_flop(const char *unit);
/* "0.0500 ± 0.0008 J each", "52.1 ± 0.6 GFLOPS/W". Empty where it is unknown. */
struct label efficiency_label(const struct total *total, const struct work *work);
/* "6,500 per second", "31.2 TFLOP/s" */
struct label speed_label(const struct total *total, const struct work *work);
/* As efficiency_label(), of the energy above idle. */
struct label net_efficiency_label(struct portion above_idle, const struct work *work);

/* "52,000 tokens: 0.0500 ± 0.0008 J each, 6,500 per second, for 4 GPUs" */
void add_work_rates(struct text *out, const struct summary *summary,
                    const struct window_summary *window, const struct work *work);
/* "3.80 open at once, on average". Empty unless they overlapped. */
struct label concurrency_label(const struct window_summary *window);
/* "1.20 ± 0.02 kJ above idle". Empty where it is unknown. */
struct label above_idle_label(const struct window_summary *window);

#define MAX_LEADING_WORK 3

struct window_work {
    const struct window_summary *window;
    const struct work *work;
};

/* The work of the names with the most energy, where its efficiency is known. Returns how many. */
size_t leading_work(const struct summary *summary, struct window_work leading[MAX_LEADING_WORK]);
