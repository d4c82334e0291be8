/* One channel as a poller sees it: its device, its ring, and what has gone wrong with it. */
#pragma once

#include "base/clock.h"
#include "model/event.h"
#include "monitor/ipc/ring.h"
#include "monitor/sampling/schedule.h"
#include "sensors/inventory.h"

/* A first read that takes longer is taken for a hung one, and the job starts without it. */
#define FIRST_READING_PATIENCE_NS (3 * NS_PER_S)

/* How long its reads have taken. 0 before the first. */
struct read_times {
    int64_t energy_ns, whole_ns, earlier_whole_ns;
    enum quantity next_status; /* where a slow status read was broken off */
};

struct polled {
    struct channel channel;
    struct driver *driver;
    void *device;
    struct ring *ring;
    struct schedule schedule;
    bool from_outer_run; /* so it is not taken over from a poller that is late */
    struct read_times times;
    int64_t reading_since_ns; /* 0 between reads */
    int64_t last_read_ns;
    struct worker *reader;
    struct error failure;
    int64_t stalled_read_ns; /* when a read began that was seen to take far too long; or 0 */
    bool has_hung, failure_noted, hang_noted;
};

/* One read, which needs nothing that the poller's lock guards. */
struct device_read {
    const struct source *source;
    void *device;
    unsigned wanted;
    int64_t began_ns;
    struct read_times times;
    struct ring_entry entry;
    struct error failure; /* empty unless an energy read failed */
};

/* Calls the driver, so no lock may be held. */
void read_device(struct device_read *read);

/* Gives the ring's readers what a read brought. */
void polled_publish(struct polled *polled, const struct device_read *read);

/* What a read costs as a rule: one slow read among quick ones says nothing of the driver. */
int64_t polled_cost_ns(const struct polled *polled);
/* Whether a read has been going on for longer than this. */
bool polled_is_stuck(const struct polled *polled, int64_t now_ns, int64_t patience_ns);
/* The same, and for far longer than its reads are known to take. */
bool polled_is_hung(const struct polled *polled, int64_t now_ns, int64_t patience_ns);

/* The read under way takes far too long. It has hung, unless the next shows the driver is slow. */
void polled_note_stall(struct polled *polled, int64_t now_ns, bool is_last_chance);

/* Emits a note on its first failure, and one on its first hang. */
void polled_emit_notes(struct polled *polled, struct sink notes, int channel_index);
