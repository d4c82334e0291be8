/* One channel as a poller sees it: its device, its ring, and what has gone wrong with it. */
#pragma once

#include "model/event.h"
#include "monitor/inventory.h"
#include "monitor/ring.h"
#include "monitor/schedule.h"

struct polled {
    struct channel channel;
    struct driver *driver;
    void *device;
    struct ring *ring;
    struct schedule schedule;
    int64_t reading_since_ns; /* 0 between reads */
    int64_t last_read_ns;
    struct worker *reader;
    struct error failure;
    bool failure_told, hang_told;
};

/* Calls the driver, so no lock may be held. `failure` is empty unless an energy read failed. */
void read_device(const struct source *source, void *device, unsigned wanted, int64_t began_ns,
                 struct sample *sample, struct error *failure);

/* Gives the ring's readers what a read of `wanted` brought. */
void polled_post(struct polled *polled, unsigned wanted, const struct posting *posting,
                 const struct error *failure);

/* Whether a read has been going on for longer than this. */
bool polled_is_stuck(const struct polled *polled, int64_t now_ns, int64_t patience_ns);

/* Emits a note on its first failure, and one on its first hang. */
void polled_tell_troubles(struct polled *polled, bool hung, struct sink notes, int channel_index);
