/* What the commands that measure until they are stopped have in common. For the main thread. */
#pragma once

#include "model/snapshot.h"
#include "monitor/monitor.h"
#include "tools/common/options.h"

/* Zero it, set the default `every_s`, and let the options fill in the rest of the first part. */
struct live {
    struct monitor_options options;
    double every_s, duration_s;

    struct monitor *monitor;
    int signal_fd;
    int64_t tick_ns; /* of the last LIVE_TICK; at first, the start */
    bool interrupted;
};

enum live_event {
    LIVE_TICK,    /* every_s has passed */
    LIVE_TIMEOUT, /* the time to wait has passed */
    LIVE_INPUT,   /* there is something to read */
    LIVE_REDRAW,  /* the terminal was resized, or we were continued */
    LIVE_SUSPEND, /* Ctrl-Z: only where the terminal was asked for */
    LIVE_END,     /* the duration is over, or a signal asks us to stop */
};

/* --duration, into a struct live. */
extern const struct option_spec duration_option[];
/* For --every. */
option_parser parse_every;

/* Holds the signals that it waits for, and starts measuring. It complains if it fails. */
bool live_start(struct live *live, bool on_terminal);
/* `input_fd` may be -1, and `timeout_s` infinite. Ticks that were missed are skipped. */
enum live_event live_wait(struct live *live, int input_fd, double timeout_s);
/* Ends the measurement, which makes every figure final. */
void live_stop(struct live *live);
void live_close(struct live *live);

/*
 * Writes to standard output and empties the text. It waits for a slow reader, but not for long
 * once it is time to stop. It complains if it fails.
 */
bool live_print(struct live *live, struct text *text);

/* The channel's newest readings, less any that are too old to speak for now. */
struct sample live_readings(struct monitor *monitor, size_t channel);
/*
 * Brings a snapshot up to date, from any thread, with no driver call. Power is the mean over at
 * least `recent_s`. False when memory runs out.
 */
bool live_update(const struct live *live, struct snapshot *snapshot, double recent_s);
