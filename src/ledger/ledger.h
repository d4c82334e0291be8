/* The fold from one host's events to its figures. It does no I/O and reads no clock. */
#pragma once

#include "model/summary.h"

struct ledger;

/* One window, once its figures are final. */
struct window_row {
    const struct mark *mark; /* an END or a BIN */
    double begin_unix_s;
    const char *host;
    struct total total;
    bool estimated, complete;
};

struct row_sink {
    void (*take)(void *self, const struct window_row *row);
    void *self;
};

/* What the readings so far say about how a channel should be read. */
struct advice {
    bool counter_useless;   /* it has none, or it is stuck: power alone gives the energy */
    bool counter_disturbed; /* reading instant power costs the counter energy */
};

/* NULL when memory runs out. */
struct ledger *ledger_new(void);
void ledger_free(struct ledger *ledger);

/* Takes one host's stream. */
struct sink ledger_sink(struct ledger *ledger);
/* Asks for a row per window. The last ones come in ledger_finish(). */
void ledger_send_rows(struct ledger *ledger, struct row_sink rows);
/* Says that the stream has ended, which makes every figure final. */
void ledger_finish(struct ledger *ledger);

/*
 * Adds this host to a summary. Before STOP, it gives the best figures so far, up to now_ns.
 * False when memory runs out.
 */
bool ledger_summarise(struct ledger *ledger, int64_t now_ns, struct summary *summary);
/* The same for the time and channels of one END mark, which becomes the summary's only window if it
 * has a name. */
bool ledger_summarise_window(struct ledger *ledger, const struct mark *mark,
                             struct summary *summary);

/* Whether later readings can no longer change the figures up to time_ns. */
bool ledger_is_final(const struct ledger *ledger, int64_t time_ns);
struct advice ledger_advice(const struct ledger *ledger, int channel_index);
/* The newest value of each quantity. */
struct sample ledger_latest(const struct ledger *ledger, int channel_index);
