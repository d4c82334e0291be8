/*
 * The command being measured. It shares our process group and terminal, and starts with the
 * signals and descriptors that we started with. All of this is for the main thread.
 */
#pragma once

#include "base/error.h"
#include "cli/inheritance.h"
#include "model/event.h"

struct child {
    char *const *command;
    char *const *environment; /* "NAME=value" strings to add, ending with NULL; or NULL */
    /* If set, runs between fork and exec, so it may make only async-signal-safe calls. */
    void (*set_up)(void *self);
    void *set_up_self;

    /* Set by child_run(). */
    struct outcome outcome;
    int interruption; /* the last SIGINT, SIGQUIT, SIGTERM or SIGHUP that we got meanwhile, or 0 */
    bool was_suspended;
};

/* Call it first. From then on, a closed pipe or a file size limit only makes a write fail. */
void child_prepare(struct inheritance *inheritance);

/* Whether the program can be found and run. If not, *status is 126 or 127. */
bool child_check_program(const char *program, int *status, struct error *error);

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
