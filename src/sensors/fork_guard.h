/*
 * Keeps a fork and our calls to a vendor's library apart. A child that was forked during a call
 * would inherit the driver's lock with no thread to release it, and hang at its own first call.
 */
#pragma once

#include <sys/types.h>

/* Repeatable. */
void fork_guard_install(void);

/* Higher in a child than in its parent, once installed. Unlike getpid(), it is no system call. */
unsigned fork_guard_depth(void);

/* Around each call. */
void fork_guard_enter(void);
void fork_guard_leave(void);

/* As fork(), for a child that only starts another program. It waits for no call. */
pid_t fork_to_exec(void);
