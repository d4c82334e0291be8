/* The fold from one host's events to its figures. It does no I/O and reads no clock. */
#pragma once

#include "model/window_row.h"

struct aggregator;

/* What the readings so far say about how a channel should be read. */
struct advice {
    bool counter_useless;   /* it has none, or it is stuck: power alone gives the energy */
    bool counter_disturbed; /* reading instant power costs the counter energy */
};

/* NULL when memory runs out. */
struct aggregator *aggregator_new(void);
void aggregator_free(struct aggregator *aggregator);

/* Takes one host's stream. */
struct sink aggregator_sink(struct aggregator *aggregator);
/* Asks for a row per window. The last ones come in aggregator_finish(). */
void aggregator_send_rows(struct aggregator *aggregator, struct row_sink rows);
/* Says that the stream has ended, which makes every figure final. */
void aggregator_finish(struct aggregator *aggregator);

/*
 * Adds this host to a summary. Before STOP, it gives the best figures so far, up to now_ns.
 * False when memory runs out.
 */
bool aggregator_summarise(struct aggregator *aggregator, int64_t now_ns, struct summary *summary);
/* The same for the time and channels of one END mark, which becomes the summary's only window if it
 * has a name. */
bool aggregator_summarise_window(struct aggregator *aggregator, const struct mark *mark,
                                 struct summary *summary);

/* Whether later readings can no longer change the figures up to time_ns. */
bool aggregator_is_final(const struct aggregator *aggregator, int64_t time_ns);
struct advice aggregator_advice(const struct aggregator *aggregator, int channel_index);
/* The newest value of each quantity. */
struct sample aggregator_latest(const struct aggregator *aggregator, int channel_index);
