#include "monitor/collector.h"

#include "base/clock.h"
#include "base/threads.h"
#include "monitor/channels.h"
#include "monitor/ipu_holders.h"
#include "monitor/slow_driver.h"
#include "monitor/stream.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* How much of a recording SIGKILL can lose. */
#define TICK_NS (500 * NS_PER_MS)
/* How much of its windows a killed descendant can lose. */
#define RELAY_TICK_NS (100 * NS_PER_MS)
/* How soon a late driver's answer is noticed. */
#define LATE_DRIVER_TICK_NS (100 * NS_PER_MS)
/* For a sensor whose readings are all full ones. */
#define MIN_BACKUP_STEP_NS (400 * NS_PER_MS)

static int compare_taken(const void *left, const void *right)
{
    const struct taken_sample *first = left;
    const struct taken_sample *second = right;
    if (first->entry.sample.time_ns != second->entry.sample.time_ns)
        return first->entry.sample.time_ns < second->entry.sample.time_ns ? -1 : 1;
    return first->channel_index - second->channel_index;
}

static void take_from_rings(struct monitor *monitor)
{
    monitor->batch.count = 0;
    for (size_t i = 0; i < monitor->channels.count; i++) {
        struct monitored_channel *monitored = &monitor->channels.items[i];
        for (struct ring_entry entry; ring_read(monitored->ring, &monitored->cursor, &entry);) {
            if (entry.sample.time_ns > monitored->newest_ns &&
                LIST_APPEND(&monitor->batch, (struct taken_sample){entry, (int)i}))
                monitored->newest_ns = entry.sample.time_ns;
            monitored->sample_count++;
        }
    }
    if (monitor->batch.count > 1)
        qsort(monitor->batch.items, monitor->batch.count, sizeof(struct taken_sample),
              compare_taken);
}

/*
 * Of the ranks that share a folder, the one that read a sample records it. Some others keep a
 * backup of the full readings, so that losing the poller's file does not lose the node's energy.
 */
static bool is_ours_to_record(struct monitor *monitor, const struct taken_sample *taken)
{
    const struct ring_entry *entry = &taken->entry;
    if (entry->poller_id == monitor->address.id || entry->folder_tag != monitor->address.folder_tag)
        return true;
    struct monitored_channel *monitored = &monitor->channels.items[taken->channel_index];
    unsigned unread =
        monitored->channel.quantities & (BIT(POWER_W) | BIT(COUNTER_J)) & ~entry->sample.present;
    bool at_edge = !monitor->start_ns || monitor->stop_ns;
    if (!monitored->records_backups || unread ||
        (!at_edge && entry->sample.time_ns - monitored->backup_ns < MIN_BACKUP_STEP_NS))
        return false;
    monitored->backup_ns = entry->sample.time_ns;
    return true;
}

static void pass_samples(struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->batch.count; i++) {
        const struct taken_sample *taken = &monitor->batch.items[i];
        const struct ring_entry *entry = &taken->entry;
        struct event event = {EVENT_SAMPLE, taken->channel_index, .sample = &entry->sample};
        emit_event(analysis_sink(monitor->analysis), &event);
        emit_event(monitor->options.observer, &event);
        if (monitor->recorder && is_ours_to_record(monitor, taken))
            emit_event(recorder_sink(monitor->recorder), &event);
        struct monitored_channel *monitored = &monitor->channels.items[taken->channel_index];
        if (monitored->channel.kind == KIND_IPU && entry->sample.holder_pid > 0)
            update_ipu_holder(monitor, monitored, entry->sample.holder_pid);
    }
}

static void follow_advice(struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->channels.count; i++) {
        struct ring *ring = monitor->channels.items[i].ring;
        struct advice advice = analysis_advice(monitor->analysis, (int)i);
        bool has_instant = monitor->channels.items[i].channel.quantities & BIT(INSTANT_POWER_W);
        /* A long average alone smears a run's edges, and there is no counter left to disturb. */
        if (advice.counter_useless && has_instant)
            ring->instant_wanted = true;
        if (advice.counter_disturbed)
            ring->instant_forbidden = true;
    }
}

void collect(struct monitor *monitor)
{
    if (!monitor->segment)
        return; /* it has stopped */
    struct sink sink = stream_sink(monitor);
    thread_buffers_drain(&monitor->buffers, sink);
    /* Between edges, a monitor with no threads calls no driver. */
    if (expects_channels(monitor->table) && monitor->threaded && !monitor->stop_ns)
        channels_take_late(monitor);
    take_from_rings(monitor);
    for (size_t i = 0; i < monitor->channels.count; i++)
        update_channel_timing(monitor, (int)i);
    pass_samples(monitor);
    follow_advice(monitor);
    poller_check(monitor->poller, sink);
    if (monitor->relay && !relay_send(monitor->relay, 0)) {
        relay_close(monitor->relay);
        monitor->relay = NULL;
    }
}

void want_instant_power(struct monitor *monitor)
{
    monitor->wants_instant = true;
    for (size_t i = 0; i < monitor->channels.count; i++)
        monitor->channels.items[i].ring->instant_wanted = true;
}

bool collect_and_write(struct monitor *monitor, struct error *error)
{
    pthread_mutex_lock(&monitor->output_lock);
    pthread_mutex_lock(&monitor->lock);
    collect(monitor);
    struct recorder *recorder = monitor->recorder;
    if (recorder)
        recorder_stage(recorder);
    pthread_mutex_unlock(&monitor->lock);
    bool written = !recorder || recorder_write(recorder, error);
    if (monitor->options.flush)
        monitor->options.flush(monitor->options.flush_self);
    pthread_mutex_unlock(&monitor->output_lock);
    return written;
}

static int64_t tick_ns(struct monitor *monitor)
{
    int64_t tick = monitor->parent.id ? RELAY_TICK_NS : TICK_NS;
    if (expects_channels(monitor->table))
        tick = earlier_ns(tick, LATE_DRIVER_TICK_NS);
    /* Another process of the job may have asked for faster readings. */
    pthread_mutex_lock(&monitor->lock);
    for (size_t i = 0; i < monitor->channels.count; i++)
        tick = earlier_ns(tick, monitor->channels.items[i].ring->interval_ns * (RING_SLOTS / 8));
    pthread_mutex_unlock(&monitor->lock);
    return tick;
}

static void *run_collector(void *argument)
{
    struct monitor *monitor = argument;
    struct pollfd fds[] = {
        {.fd = monitor->wake_fd, .events = POLLIN},
        {.fd = monitor->server ? relay_server_fd(monitor->server) : -1, .events = POLLIN},
    };
    int64_t next_ns = monotonic_ns() + tick_ns(monitor);
    while (!monitor->quitting) {
        /* With no descriptor to wake it, it looks more often. */
        int64_t wait_ns = later_ns(next_ns - monotonic_ns(), 0);
        struct timespec wait =
            ns_to_timespec(monitor->wake_fd < 0 ? earlier_ns(wait_ns, 20 * NS_PER_MS) : wait_ns);
        if (ppoll(fds, COUNT_OF(fds), &wait, NULL) < 0)
            nanosleep(&wait, NULL);
        if (fds[1].revents) {
            pthread_mutex_lock(&monitor->lock);
            if (relay_server_serve(monitor->server))
                want_instant_power(monitor);
            pthread_mutex_unlock(&monitor->lock);
        }
        eventfd_t wakes;
        bool hurried = fds[0].revents && eventfd_read(fds[0].fd, &wakes) == 0 && !monitor->quitting;
        if (hurried || monotonic_ns() >= next_ns) {
            next_ns = monotonic_ns() + tick_ns(monitor);
            collect_and_write(monitor, &(struct error){""}); /* the last write tells of failure */
        }
    }
    return NULL;
}

bool start_threads(struct monitor *monitor)
{
    if (monitor->wake_fd < 0)
        monitor->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    monitor->threaded = start_quiet_thread(&monitor->collector, run_collector, monitor);
    return monitor->threaded && poller_start(monitor->poller);
}

void end_collector(struct monitor *monitor)
{
    if (monitor->threaded && !atomic_exchange(&monitor->quitting, true)) {
        if (monitor->wake_fd >= 0)
            eventfd_write(monitor->wake_fd, 1);
        pthread_join(monitor->collector, NULL);
    }
    if (monitor->wake_fd >= 0)
        close(monitor->wake_fd);
    monitor->wake_fd = -1;
}

/* Edges alone are enough only for a counter that works and cannot wrap between them. */
static bool needs_threads(struct monitor *monitor)
{
    bool needed = expects_channels(monitor->table); /* a GPU may wake between two edges */
    pthread_mutex_lock(&monitor->lock);
    for (size_t i = 0; i < monitor->channels.count; i++) {
        const struct channel *channel = &monitor->channels.items[i].channel;
        needed |= (channel->quantities & ENERGY_QUANTITIES) &&
                  (channel->counter_range_j > 0 ||
                   analysis_advice(monitor->analysis, (int)i).counter_useless);
    }
    pthread_mutex_unlock(&monitor->lock);
    return needed;
}

void sample_at_edge(struct monitor *monitor, bool however_recent)
{
    pthread_mutex_lock(&monitor->control_lock);
    if (!monitor->threaded && !monitor->stop_ns) {
        poller_read_now(monitor->poller, however_recent);
        collect_and_write(monitor, &(struct error){""});
        if (needs_threads(monitor))
            start_threads(monitor);
    }
    pthread_mutex_unlock(&monitor->control_lock);
}
