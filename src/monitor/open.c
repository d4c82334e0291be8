#include "monitor/state.h"

#include "base/clock.h"
#include "monitor/schedule.h"
#include "monitor/selection.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A monitor that joins a job takes up its readings from this far back, to get a counter reading. */
#define RECENT_NS (1100 * NS_PER_MS)
/* Enough for a rank per GPU. A rank per core would multiply the size of a job's recordings. */
#define MAX_KEEPERS 8
#define FIRST_READING_PATIENCE_NS (2 * NS_PER_S)

static int channel_of(const struct monitor *monitor, const struct inventory_entry *entry)
{
    for (size_t i = 0; entry->selected && i < monitor->channels.count; i++)
        if (strcmp(monitor->channels.items[i].uid, entry->sensor->channel.uid) == 0)
            return (int)i;
    return -1;
}

/* Edges may be any time apart only if a counter that answers covers what lies between. */
static bool counter_spans_edges(const struct inventory_entry *entry)
{
    const struct channel *channel = &entry->sensor->channel;
    if (!(channel->quantities & BIT(COUNTER_J)) || channel->counter_range_j > 0)
        return false;
    struct sample sample = {0};
    entry->driver->source->read(entry->sensor->device, BIT(COUNTER_J), &sample);
    return !isnan(sample_value(&sample, COUNTER_J));
}

static bool add_channel(struct monitor *monitor, const struct inventory_entry *entry)
{
    double interval_s = monitor->options.interval_s;
    struct channel *channel = LIST_ADD(&monitor->channels);
    struct feed *feed = LIST_ADD(&monitor->feeds);
    if (!channel || !feed)
        return false;
    *channel = entry->sensor->channel;
    if (!monitor->options.edges_only || !counter_spans_edges(entry))
        channel->max_step_s = schedule_max_step_s(channel, interval_s, entry->sensor->min_step_s);
    feed->newest_ns = monotonic_ns() - 2 * RECENT_NS;
    feed->ring = board_ring(monitor->board, channel->uid);
    if (!feed->ring)
        return false;
    feed->keeps_spares = monitor->options.output_folder && feed->ring->recorders++ < MAX_KEEPERS;
    ring_want_interval(feed->ring, s_to_ns(interval_s));
    return poller_add(monitor->poller, entry, feed->ring);
}

/* The job's GPUs come first, in the order in which it numbers them. */
static bool add_channels(struct monitor *monitor)
{
    const struct inventory *inventory = &monitor->inventory;
    size_t gpu_count = inventory->gpus.count;
    for (size_t i = 0; i < gpu_count + inventory->entries.count; i++) {
        size_t index = i < gpu_count ? inventory->gpus.items[i] : i - gpu_count;
        const struct inventory_entry *entry = &inventory->entries.items[index];
        if (entry->selected && channel_of(monitor, entry) < 0 && !add_channel(monitor, entry))
            return false;
    }
    return true;
}

static bool number_gpus(struct monitor *monitor)
{
    const struct inventory *inventory = &monitor->inventory;
    for (size_t i = 0; i < inventory->gpus.count; i++) {
        const struct inventory_entry *entry = &inventory->entries.items[inventory->gpus.items[i]];
        int *index = LIST_ADD(&monitor->gpu_channels);
        if (!index)
            return false;
        *index = channel_of(monitor, entry);
        if (*index < 0)
            continue;
        struct channel_set *set = &monitor->feeds.items[*index].with_modules;
        channel_set_add(set, (unsigned)*index);
        for (size_t depth = 0; depth < inventory->entries.count; depth++) {
            entry = parent_entry(inventory, entry);
            if (!entry || !entry->selected || entry->sensor->channel.kind != KIND_MODULE)
                break;
            channel_set_add(set, (unsigned)channel_of(monitor, entry));
        }
    }
    return true;
}

static bool set_up_channels(struct monitor *monitor)
{
    monitor->board = board_open(monitor->address.board_key);
    if (!monitor->board)
        return false;
    monitor->poller = poller_new(monitor->address.id, monitor->address.folder_tag,
                                 board_is_shared(monitor->board));
    if (!monitor->poller)
        return false;
    if (!add_channels(monitor))
        return false;
    monitor->all_channels = channel_set_first((unsigned)monitor->channels.count);
    return number_gpus(monitor);
}

static void join_job(struct monitor *monitor)
{
    uint64_t ranks_key = identify_job(&monitor->origin);
    monitor->origin.command = monitor->options.command;
    monitor->parent = enclosing_run();
    monitor->address.id = random_id();
    if (monitor->parent.id)
        monitor->relay = relay_connect(monitor->parent.id);
    if (monitor->relay)
        monitor->address.board_key = monitor->parent.board_key;
    else if (ranks_key || !monitor->options.hosts_command)
        monitor->address.board_key = ranks_key;
    else
        monitor->address.board_key = monitor->address.id;
}

static bool open_recording(struct monitor *monitor, struct error *error)
{
    const char *folder = monitor->options.output_folder;
    /* The run above records this monitor's windows, and a second copy would count them twice. */
    if (!folder || (monitor->relay && !monitor->options.hosts_command &&
                    monitor->parent.folder_tag == monitor->address.folder_tag))
        return true;
    monitor->recorder = recorder_open(folder, &monitor->origin, error);
    return monitor->recorder != NULL;
}

static void host_command(struct monitor *monitor)
{
    monitor->host = relay_host_open(monitor->address.id, monitor->channels.items,
                                    monitor->channels.count, collector_sink(monitor));
    if (!monitor->host)
        emit_note(collector_sink(monitor), NO_CHANNEL, "windows_lost",
                  "joules could not open a socket, so the command's windows are not included.");
    format_run_variable(monitor->address, monitor->run_variable, sizeof monitor->run_variable);
    monitor->environment[0] = monitor->run_variable;
    /* An IPU's sensors are read only for a workload that starts with this. */
    for (size_t i = 0; i < monitor->channels.count; i++)
        if (monitor->channels.items[i].kind == KIND_IPU)
            monitor->environment[1] = "GCDA_MONITOR=1";
}

static void introduce(struct monitor *monitor)
{
    struct sink sink = collector_sink(monitor);
    const struct inventory *inventory = &monitor->inventory;
    emit_origin(sink, &monitor->origin);
    for (size_t i = 0; i < monitor->channels.count; i++)
        emit_channel(sink, (int)i, &monitor->channels.items[i]);
    for (size_t i = 0; i < inventory->entries.count; i++) {
        const struct inventory_entry *entry = &inventory->entries.items[i];
        if (entry->selected)
            emit_notes(sink, channel_of(monitor, entry), &entry->sensor->notes);
    }
    emit_notes(sink, NO_CHANNEL, &inventory->notes);
    if (monitor->parent.id && !monitor->relay)
        emit_note(sink, NO_CHANNEL, "run_unreachable",
                  "The `joules run` above this process has ended or is on another host, so these "
                  "windows are not in its summary. Start `joules run` on every host.");
}

static bool take_first_readings(struct monitor *monitor, struct error *error)
{
    if (monitor->options.edges_only) {
        sample_at_edge(monitor, true);
        return true;
    }
    if (monitor->options.instant)
        want_sharp_readings(monitor);
    /* Whether a counter exists may be known already, and then the first reading is sharp too. */
    collect(monitor);
    if (!start_threads(monitor))
        return fail(error, "cannot start a thread: %s; raise `ulimit -u`", strerror(errno));
    int64_t now_ns = monotonic_ns();
    poller_await_full(monitor->poller, now_ns - RECENT_NS, now_ns + FIRST_READING_PATIENCE_NS);
    return true;
}

static bool set_up(struct monitor *monitor, struct error *error)
{
    struct monitor_options *options = &monitor->options;
    if (options->interval_s == 0)
        options->interval_s = DEFAULT_INTERVAL_S;
    options->selection.threadless = options->edges_only;
    if (!inventory_open(&monitor->inventory, &options->selection, error))
        return false;
    if (options->output_folder &&
        !recorder_prepare_folder(options->output_folder, &monitor->address.folder_tag, error))
        return false;
    join_job(monitor);
    monitor->ledger = ledger_new();
    if (!monitor->ledger || !set_up_channels(monitor))
        return fail_out_of_memory(error);
    ledger_send_rows(monitor->ledger, options->rows);
    if (!open_recording(monitor, error))
        return false;
    introduce(monitor);
    if (options->hosts_command)
        host_command(monitor);
    return take_first_readings(monitor, error) && collect_and_write(monitor, error);
}

struct monitor *monitor_open(const struct monitor_options *options, struct error *error)
{
    struct monitor *monitor = calloc(1, sizeof *monitor);
    if (!monitor) {
        fail_out_of_memory(error);
        return NULL;
    }
    monitor->options = *options;
    monitor->generation = process_generation;
    monitor->wake_fd = -1;
    pthread_mutex_init(&monitor->control_lock, NULL);
    pthread_mutex_init(&monitor->output_lock, NULL);
    pthread_mutex_init(&monitor->lock, NULL);
    if (!set_up(monitor, error)) {
        monitor_close(monitor);
        return NULL;
    }
    process_enrol(monitor);
    return monitor;
}
