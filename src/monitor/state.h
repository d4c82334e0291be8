/* The inside of a monitor, shared by the files of this folder. */
#pragma once

#include "formats/recording/recorder.h"
#include "monitor/ipc/job.h"
#include "monitor/ipc/relay.h"
#include "monitor/ipc/shared_segment.h"
#include "monitor/sampling/poller.h"
#include "monitor/windows/windows.h"

#include <pthread.h>

/* A monitor that joins a job takes up its readings from this far back, to get a counter reading. */
#define RECENT_NS (1100 * NS_PER_MS)

/* Who has been seen attached to a device that one process has to itself. */
struct holders {
    int32_t newest_pid;
    bool job, other; /* a process that cannot be seen from here is neither */
};

/* One channel's readings on their way to the analysis. */
struct feed {
    struct channel channel; /* as the stream last described it */
    const struct source *source;
    double usual_max_step_s, counter_period_s; /* where its driver is quick */
    struct ring *ring;
    uint64_t cursor, sample_count;
    int64_t newest_ns;
    bool keeps_spares; /* it records some of the samples that other ranks record too */
    int64_t spare_ns;  /* the newest of those */
    bool is_placeholder, slowness_told;
    struct holders holders;
};

struct taken_sample {
    struct posting posting;
    int channel_index;
};

struct monitor {
    /* Fixed once it is open. */
    struct monitor_options options;
    struct origin origin;
    struct run_address address, parent;
    struct board *board;
    struct poller *poller;
    char run_variable[80];
    struct text meter_variable;
    char *environment[4];
    unsigned generation; /* of the process that opened it */

    struct channel_table *_Atomic table;
    struct lanes lanes;
    _Atomic int64_t start_ns, stop_ns; /* 0 until then */
    _Atomic bool threaded, quitting;
    struct fork_stub *stub; /* guarded by the process's lock */
    struct monitor *next;   /* likewise */

    /* Starting and ending threads, and reads at window edges. It comes before the others. */
    pthread_mutex_t control_lock;
    pthread_t collector;
    int wake_fd;

    /* Writing the recording. It comes before `lock`. */
    pthread_mutex_t output_lock;

    pthread_mutex_t lock;
    struct inventory inventory;
    LIST(struct feed) feeds;
    LIST(struct taken_sample) batch;
    bool wants_sharp;
    struct analysis *analysis;
    struct recorder *recorder;
    struct relay *relay;
    struct relay_host *host;
};

/* channels.c: which channels the monitor has. It must be locked, once it is open. */

/* Makes a feed of each selected entry, and the table. False when memory runs out. */
bool channels_set_up(struct monitor *monitor);
/* Puts them, and the inventory's notes, into the stream. */
void channels_introduce(struct monitor *monitor);
/* Brings in the devices of drivers that have answered late, and those that have woken. */
void channels_take_late(struct monitor *monitor);
void channels_free(struct monitor *monitor);

/* pace.c: tells the stream how slow the channel's driver is. The monitor must be locked. */
void follow_pace(struct monitor *monitor, int index);

/* holders.c: leaves other jobs' IPUs out of the total. The monitor must be locked. */
void follow_holder(struct monitor *monitor, struct feed *feed, int32_t pid);

/* collector.c: moves readings and marks to the analysis, the recording and the run above. */

/* The monitor must be locked for these three. */
struct sink collector_sink(struct monitor *monitor);
void collect(struct monitor *monitor);
void want_sharp_readings(struct monitor *monitor);
/* Collects, then writes. False if the recording could not be written. */
bool collect_and_write(struct monitor *monitor, struct error *error);
/* These two need the control lock. Starting returns false, with errno set, on failure. */
bool start_threads(struct monitor *monitor);
void end_collector(struct monitor *monitor);
/* What a monitor with no threads does at a window's edge. */
void sample_at_edge(struct monitor *monitor, bool however_recent);

/* process.c: what fork and exit mean for monitors. */

static inline bool is_inherited(const struct monitor *monitor)
{
    return monitor->generation != atomic_load_explicit(&process_generation, memory_order_relaxed);
}

/* An enrolled monitor is stopped at exit, so that its recording and its windows are whole. */
void process_enrol(struct monitor *monitor);
void process_withdraw(struct monitor *monitor);
/* For an inherited monitor: lanes of the child's own, and a way to send their marks to the run. */
struct lanes *stub_lanes(struct monitor *monitor);
void stub_send(struct monitor *monitor);
