/* The inside of a monitor, shared by the files of this folder. */
#pragma once

#include "monitor/board.h"
#include "monitor/job.h"
#include "monitor/poller.h"
#include "monitor/relay.h"
#include "monitor/windows.h"
#include "record/recorder.h"

#include <pthread.h>

struct feed {
    struct ring *ring;
    uint64_t cursor;
    int64_t newest_ns;
    bool keeps_spares; /* it records some of the samples that other ranks record too */
    int64_t spare_ns;  /* the newest of those */
    struct channel_set with_modules; /* the channel and the modules around it */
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
    struct inventory inventory;
    LIST(struct channel) channels;
    struct channel_set all_channels;
    LIST(int) gpu_channels;
    struct board *board;
    struct poller *poller;
    char run_variable[80];
    char *environment[3];
    unsigned generation; /* of the process that opened it */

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
    LIST(struct feed) feeds;
    LIST(struct taken_sample) batch;
    struct ledger *ledger;
    struct recorder *recorder;
    struct relay *relay;
    struct relay_host *host;
};

/* collector.c: moves readings and marks to the ledger, the recording and the run above. */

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
