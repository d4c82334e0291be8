/* Passes the signals that we get on to the command. They are held and waited for, never handled. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Zeroed at first. Set `pid` once there is a command. */
struct signal_forwarder {
    pid_t pid;
    int stop_signal; /* one that we were sent, and have yet to obey */
    bool stopped, ended;
    int status;       /* once it has ended, as waitpid() gives it */
    int interruption; /* the last of the ending signals that we got, or 0 */
    bool was_suspended;
    bool ended_unseen; /* while we were stopped, so at no known time */
};

void signals_hold(void);
/* Takes the held signals that have come, and returns those that came from outside. */
sigset_t signals_take_pending(struct signal_forwarder *forwarder);
/* Passes on the signals that have come, and waits for no more. */
void signals_forward_pending(struct signal_forwarder *forwarder);
void signals_forward_until_exit(struct signal_forwarder *forwarder);

/* A held signal arrives even if it is ignored, as SIGHUP is under nohup, so this leaves it out. */
void add_unless_ignored(sigset_t *signals, int number);
/* SIGINT, SIGQUIT, SIGTERM and SIGHUP, unless they are ignored. */
sigset_t ending_signals(void);

/* With signals held: the first of those that comes by the deadline, or 0. Ctrl-Z works meanwhile.
 */
int await_ending_signal(int64_t deadline_ns);

/* Lets the signal act on this process now, though it may be held. */
void raise_unblocked(int number);
