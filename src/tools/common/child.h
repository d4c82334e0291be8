/*
 * The command being measured. It shares our process group and terminal, and starts with the
 * signals and descriptors that we started with. The calls are for the main thread.
 */
#pragma once

#include "base/error.h"
#include "monitor/monitor.h"
#include "tools/common/inheritance.h"
#include "tools/common/signal_forwarding.h"

#include <stdatomic.h>

struct child {
    char *const *command;
    char *const *environment; /* "NAME=value" strings to add, ending with NULL; or NULL */
    /* If set, runs between fork and exec, so it may make only async-signal-safe calls. */
    void (*set_up)(void *self);
    void *set_up_self;
    struct monitor *monitor; /* if set, it is told if the command never started, and gets notes */

    /* Zeroed at first, and set by child_run(). */
    atomic_bool started; /* exec has succeeded. Any thread may ask while it runs */
    struct signal_forwarder forwarder;
    struct outcome outcome;
};

/* Call it first. From then on, a closed pipe or a file size limit only makes a write fail. */
void child_prepare(struct inheritance *inheritance);

/*
 * Runs it to its end, passing on the signals that are meant for it. False if it never started,
 * and then its exit code is 125, 126 or 127.
 *
 * Signals stay held afterwards, so that none interrupts the last readings. One that comes before
 * the next child_run() goes to that command.
 */
bool child_run(struct child *child, const struct inheritance *inheritance, struct error *error);
/* Drops the signals that came since the command ended, and lets later ones act on us again. */
void child_release_signals(const struct inheritance *inheritance);

/* Ends this process with the same status or by the same signal. Never waits for a driver. */
_Noreturn void exit_like(struct outcome outcome);
