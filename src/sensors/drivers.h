/* Drivers may be slow or hang, so they open and close on a thread that can be left behind. */
#pragma once

#include "base/clock.h"
#include "sensors/source.h"

#include <pthread.h>

/* Healthy drivers are reported to take up to 27 ms over a call. */
#define SLOW_READ_NS (50 * NS_PER_MS)

/* One source, opened. */
struct driver {
    const struct source *source;
    struct discovery found;
    struct channel *as_found; /* its channels, before linking and selection changed them */
    bool hung;                /* a call into it has not returned, so it is never closed */

    pthread_t thread;
    bool threaded;              /* that thread is opening or closing it */
    struct driver *successor;   /* the same source, which is still being opened */
    struct driver *predecessor; /* what it took the place of, whose devices may still be in use */
};

/* With no thread, this waits however long the source takes. NULL when memory runs out. */
struct driver *driver_start(const struct source *source, struct request request, bool threadless);
/* The driver, or past the deadline a placeholder whose successor it is. NULL as above. */
struct driver *driver_await(struct driver *driver, int64_t deadline_ns);
/* JOULES_DRIVER_TIMEOUT_S, or the source's own. */
double driver_timeout_s(const struct source *source);

/* Whether more devices may yet come: the driver is late, or some are suspended. */
bool driver_expects_more(const struct driver *driver);
/* The driver that takes its place, once there is one; else NULL. With threads, it never blocks. */
struct driver *driver_take_successor(struct driver *driver, bool threadless);

/* A driver's lock need not be fair: a thread that calls again at once can keep all others out. */
void pause_after_slow_read(int64_t read_began_ns);

/* Closes and frees it, with its predecessors. NULL is harmless. */
void driver_close(struct driver *driver, bool threadless, int64_t deadline_ns);
