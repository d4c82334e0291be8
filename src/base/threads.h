/* Threads, waits and writes that leave the host program's signals alone. */
#pragma once

#include "base/text.h"

#include <pthread.h>

/* Starts a thread that takes no signals. False, with errno set, if it cannot. */
bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* As text_write(), but a closed pipe or a file size limit raises no signal. */
bool write_quietly(struct text *text, int fd);

/* Whether the mutex can be locked by then. It is left unlocked. */
bool mutex_wait_unlocked(pthread_mutex_t *mutex, int64_t deadline_ns);

/* Makes a condition whose deadlines are on the monotonic clock. */
void condition_init(pthread_cond_t *condition);
void condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline_ns);
