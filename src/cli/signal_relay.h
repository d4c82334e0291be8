/* Passes the signals that we get on to the command. They are held and waited for, never handled. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

void relay_hold_signals(void);

/* Both set *interruption to any SIGINT, SIGQUIT, SIGTERM or SIGHUP that they meet. */

/* Takes the held signals that have come, and returns those that came from outside. */
sigset_t relay_take_pending(int *interruption);
/* Returns the status, as waitpid() gives it. Sets *was_suspended if it ever stopped. */
int relay_until_exit(pid_t pid, int *interruption, bool *was_suspended);

/* Lets the signal act on this process now, though it may be held. */
void raise_unblocked(int number);
