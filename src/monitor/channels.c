#include "monitor/channels.h"

#include "base/clock.h"
#include "monitor/sampling/schedule.h"
#include "monitor/stream.h"
#include "sensors/selection.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Enough for a rank per GPU. A rank per core would multiply the size of a job's recordings. */
#define MAX_BACKUP_RECORDERS 8

static int channel_of(const struct monitor *monitor, const struct inventory_entry *entry)
{
    for (size_t i = 0; entry->selected && i < monitor->channels.count; i++)
        if (strcmp(monitor->channels.items[i].channel.uid, entry->sensor->channel.uid) == 0)
            return (int)i;
    return -1;
}

/* The job's GPUs come first, in the order in which it numbers them, and then every entry. */
static const struct inventory_entry *entry_in_order(const struct inventory *inventory, size_t place)
{
    size_t gpu_count = inventory->gpus.count;
    if (place >= gpu_count + inventory->entries.count)
        return NULL;
    return &inventory->entries
                .items[place < gpu_count ? inventory->gpus.items[place] : place - gpu_count];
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

static struct ring *ring_of(struct monitor *monitor, const struct sensor *sensor)
{
    char tagged[sizeof sensor->channel.uid + 24];
    snprintf(tagged, sizeof tagged, "%s:%" PRIx64, sensor->channel.uid, sensor->method_tag);
    return shared_segment_ring(monitor->segment, sensor->method_tag ? tagged : sensor->channel.uid);
}

/* `index` is a placeholder's, or the next. False, with nothing changed, when memory runs out. */
static bool set_channel(struct monitor *monitor, size_t index, const struct inventory_entry *entry)
{
    double interval_s = monitor->options.interval_s;
    struct monitored_channel monitored = {
        .channel = entry->sensor->channel,
        .source = entry->driver->source,
        .usual_max_step_s =
            schedule_max_step_s(&entry->sensor->channel, interval_s, entry->sensor->min_step_s),
        .counter_period_s = entry->sensor->channel.counter_period_s,
        .ring = ring_of(monitor, entry->sensor),
        .newest_ns = monotonic_ns() - 2 * RECENT_NS,
        .is_placeholder = inventory_is_placeholder(&monitor->inventory, entry),
    };
    size_t count = monitor->channels.count;
    if (!monitored.ring || (index == count && !LIST_ADD(&monitor->channels)))
        return false;
    if (!monitor->options.edges_only || monitor->threaded || !counter_spans_edges(entry))
        monitored.channel.max_step_s = monitored.usual_max_step_s;
    monitored.records_backups =
        monitor->options.output_folder && monitored.ring->recorders++ < MAX_BACKUP_RECORDERS;
    int64_t now_ns = monotonic_ns();
    ring_want_interval(monitored.ring, s_to_ns(interval_s), now_ns, now_ns + INTERVAL_WISH_NS);
    if (monitor->wants_instant)
        monitored.ring->instant_wanted = true;
    if (!poller_set(monitor->poller, index, entry, monitored.ring)) {
        monitor->channels.count = count;
        return false;
    }
    monitor->channels.items[index] = monitored;
    use_watch_add(monitor->use_watch, (int)index, entry);
    return true;
}

static bool is_wanted(const struct selection *selection, size_t number)
{
    for (size_t i = 0; i < selection->gpu_count; i++)
        if ((size_t)selection->gpus[i] == number)
            return true;
    return !selection->gpus;
}

/* A late driver's GPUs share one placeholder, which the first that is wanted will take over. */
static bool inherits_placeholder(const struct inventory *inventory, size_t number)
{
    for (size_t i = 0; i < number; i++)
        if (inventory->gpus.items[i] == inventory->gpus.items[number] &&
            is_wanted(&inventory->selection, i))
            return false;
    return true;
}

static struct numbered_gpu number_gpu(const struct monitor *monitor, size_t number)
{
    const struct inventory *inventory = &monitor->inventory;
    const struct inventory_entry *entry = entry_in_order(inventory, number);
    struct numbered_gpu gpu = {.channel_index = channel_of(monitor, entry)};
    if (entry->driver->successor && !is_wanted(&inventory->selection, number))
        return (struct numbered_gpu){.channel_index = -1};
    if (entry->driver->successor && !inherits_placeholder(inventory, number))
        return gpu;
    for (size_t depth = 0; entry && depth < inventory->entries.count; depth++) {
        int index = channel_of(monitor, entry);
        if (index < 0 || (depth > 0 && entry->sensor->channel.kind != KIND_MODULE))
            break;
        channel_set_add(&gpu.with_modules, (unsigned)index);
        entry = parent_entry(inventory, entry);
    }
    return gpu;
}

static bool publish_table(struct monitor *monitor)
{
    const struct inventory *inventory = &monitor->inventory;
    struct channel_table *table = calloc(1, sizeof *table);
    if (!table)
        return false;
    bool whole = true;
    for (size_t i = 0; i < monitor->channels.count; i++) {
        whole = whole && LIST_APPEND(&table->channels, monitor->channels.items[i].channel);
        if (monitor->channels.items[i].is_placeholder)
            channel_set_add(&table->expected, (unsigned)i);
    }
    for (size_t i = 0; whole && i < inventory->gpus.count; i++)
        whole = LIST_APPEND(&table->gpus, number_gpu(monitor, i));
    table->all = channel_set_first((unsigned)table->channels.count);
    if (expects_channels(table)) {
        struct channel_set every = channel_set_first(MAX_CHANNELS);
        table->expected =
            channel_set_union(table->expected, channel_set_difference(every, table->all));
        table->all = every;
    }
    table->earlier = monitor->table;
    table->revision = table->earlier ? table->earlier->revision + 1 : 0;
    monitor->table = table;
    return whole;
}

static void emit_inventory_notes(struct monitor *monitor)
{
    const struct inventory *inventory = &monitor->inventory;
    for (size_t i = 0; i < inventory->entries.count; i++) {
        int index = channel_of(monitor, &inventory->entries.items[i]);
        if (index >= 0)
            emit_notes(stream_sink(monitor), index, &inventory->entries.items[i].sensor->notes);
    }
    emit_notes(stream_sink(monitor), NO_CHANNEL, &inventory->notes);
}

bool channels_set_up(struct monitor *monitor)
{
    const struct inventory_entry *entry;
    for (size_t place = 0; (entry = entry_in_order(&monitor->inventory, place)); place++)
        if (entry->selected && channel_of(monitor, entry) < 0 &&
            !set_channel(monitor, monitor->channels.count, entry))
            return false;
    return publish_table(monitor);
}

void channels_emit(struct monitor *monitor)
{
    for (size_t i = 0; i < monitor->channels.count; i++)
        emit_channel(stream_sink(monitor), (int)i, &monitor->channels.items[i].channel);
    emit_inventory_notes(monitor);
}

/* The placeholders that the inventory no longer has as such. */
static struct channel_set find_vacant(struct monitor *monitor)
{
    const struct inventory *inventory = &monitor->inventory;
    struct channel_set waiting = {0};
    for (size_t i = 0; i < inventory->entries.count; i++) {
        int index = channel_of(monitor, &inventory->entries.items[i]);
        if (index >= 0 && inventory_is_placeholder(inventory, &inventory->entries.items[i]))
            channel_set_add(&waiting, (unsigned)index);
    }
    struct channel_set vacant = {0};
    for (unsigned i = 0; i < monitor->channels.count; i++)
        if (monitor->channels.items[i].is_placeholder && !channel_set_has(&waiting, i))
            channel_set_add(&vacant, i);
    return vacant;
}

/* Where a new entry goes: in a vacant placeholder of its source, best of its own id, or last. */
static size_t place_for(const struct monitor *monitor, const struct inventory_entry *entry,
                        const struct channel_set *vacant)
{
    size_t place = monitor->channels.count;
    for (size_t i = monitor->channels.count; i-- > 0;) {
        const struct monitored_channel *monitored = &monitor->channels.items[i];
        if (!channel_set_has(vacant, (unsigned)i) || monitored->source != entry->driver->source)
            continue;
        if (strcmp(monitored->channel.id, entry->sensor->channel.id) == 0)
            return i;
        place = i;
    }
    return place;
}

/* A late module may be what contains it. */
static void relink(struct monitor *monitor, int index, const struct inventory_entry *entry)
{
    struct channel *channel = &monitor->channels.items[index].channel;
    struct channel later = entry->sensor->channel;
    later.max_step_s = channel->max_step_s;
    later.counter_period_s = channel->counter_period_s;
    if (later.foreign == channel->foreign && later.shared == channel->shared &&
        strcmp(later.parent_uid, channel->parent_uid) == 0)
        return;
    channel_update(channel, &later);
    emit_update(stream_sink(monitor), index, channel);
}

static void take_entry(struct monitor *monitor, const struct inventory_entry *entry,
                       struct channel_set *vacant)
{
    int known = channel_of(monitor, entry);
    if (known >= 0 && !channel_set_has(vacant, (unsigned)known)) {
        if (entry->driver->source->kind != KIND_IPU) /* their holders have placed them */
            relink(monitor, known, entry);
        return;
    }
    size_t count = monitor->channels.count;
    size_t index = known >= 0 ? (size_t)known : place_for(monitor, entry, vacant);
    if (index == MAX_CHANNELS || !set_channel(monitor, index, entry))
        return;
    channel_set_put(vacant, (unsigned)index, false);
    (index == count ? emit_channel : emit_update)(stream_sink(monitor), (int)index,
                                                  &monitor->channels.items[index].channel);
}

void channels_take_late(struct monitor *monitor)
{
    if (!inventory_take_late(&monitor->inventory))
        return;
    struct channel_set vacant = find_vacant(monitor);
    const struct inventory_entry *entry;
    for (size_t place = 0; (entry = entry_in_order(&monitor->inventory, place)); place++)
        if (entry->selected)
            take_entry(monitor, entry, &vacant);
    /* A placeholder that is left matched none of the job's devices, unless selection failed. */
    bool failed = notes_have(&monitor->inventory.notes, NOTE_SOURCE_FAILED);
    for (unsigned i = 0; i < monitor->channels.count; i++) {
        struct monitored_channel *monitored = &monitor->channels.items[i];
        if (!channel_set_has(&vacant, i))
            continue;
        monitored->is_placeholder = false;
        monitored->channel.foreign = !failed;
        emit_update(stream_sink(monitor), (int)i, &monitored->channel);
    }
    emit_inventory_notes(monitor);
    publish_table(monitor);
    if (monitor->server)
        relay_server_set_channels(monitor->server, monitor->table);
}

void channels_free(struct monitor *monitor)
{
    for (struct channel_table *table = monitor->table, *earlier; table; table = earlier) {
        earlier = table->earlier;
        free(table->channels.items);
        free(table->gpus.items);
        free(table);
    }
    free(monitor->channels.items);
}
