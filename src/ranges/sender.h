/*
 * Takes this process's ranges to the `joules run` above it. It reads no sensor, and does nothing
 * before the first range. A forked child starts afresh. Call enter_library() first.
 */
#pragma once

#include "monitor/windows/thread_buffers.h"

/* Where no run is listening or memory runs out, it leaves a window that has ended. */
void sender_begin(struct window *window, const char *name, const char *parent, bool is_of_thread);
/* Does nothing to a window that has ended, or that was begun before a fork. */
void sender_end(struct window *window);
/* Tells the run that a range got no window. Only the first reason is sent. */
void sender_note_skipped(const char *reason);
