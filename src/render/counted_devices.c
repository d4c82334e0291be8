#include "render/counted_devices.h"

#include "base/units.h"

#define RAIL KIND_COUNT /* has its module's kind, but is only a part of it */

static size_t noun_of(const struct channel *channel)
{
    return channel->kind == KIND_MODULE && channel->gated ? RAIL : channel->kind;
}

/* In a log of several hosts, an id begins with its host's name and a slash. */
static size_t host_prefix_length(const char *id)
{
    const char *slash = strchr(id, '/');
    return slash ? (size_t)(slash - id) : 0;
}

static bool is_counted(const struct channel_summary *entry, bool system)
{
    return system ? entry->in_system_total : entry->in_total;
}

/* Several platform zones make one node. */
static bool is_further_part_of_node(const struct summary *summary, size_t index, bool system)
{
    const struct channel_summary *entries = summary->channels.items;
    const struct channel *channel = &entries[index].channel;
    if (channel->kind != KIND_NODE)
        return false;
    size_t length = host_prefix_length(channel->id);
    for (size_t i = index; i-- > 0 && entries[i].host_index == entries[index].host_index;) {
        const struct channel *other = &entries[i].channel;
        if (other->kind == KIND_NODE && is_counted(&entries[i], system) &&
            host_prefix_length(other->id) == length && strncmp(other->id, channel->id, length) == 0)
            return true;
    }
    return false;
}

static void add_nouns(struct text *out, const size_t *counts)
{
    static const char *const nouns[] = {
        [KIND_GPU] = "GPU", [KIND_IPU] = "IPU",       [KIND_MODULE] = "module",
        [KIND_CPU] = "CPU", [KIND_MEMORY] = "memory", [KIND_NODE] = "whole node",
        [RAIL] = "rail",
    };
    size_t kinds = 0;
    for (size_t kind = 0; kind <= RAIL; kind++)
        kinds += counts[kind] > 0;
    for (size_t kind = 0, named = 0; kind <= RAIL; kind++) {
        if (counts[kind] == 0)
            continue;
        text_add(out, named == 0 ? " for " : list_separator(named, kinds));
        named++;
        /* How many sensors a CPU or its memory has says nothing about how many there are. */
        if (kind == KIND_CPU || kind == KIND_MEMORY)
            text_add(out, nouns[kind]);
        else
            text_printf(out, "%s %s%s", number_label((double)counts[kind]).text, nouns[kind],
                        counts[kind] == 1 ? "" : "s");
    }
}

void add_counted_devices(struct text *out, const struct summary *summary, bool system)
{
    size_t counts[RAIL + 1] = {0};
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        counts[noun_of(&entry->channel)] +=
            is_counted(entry, system) && !is_further_part_of_node(summary, i, system);
    }
    size_t length = out->length;
    add_nouns(out, counts);
    size_t hosts = 0;
    for (size_t i = 0; i < summary->hosts.count; i++)
        hosts += system || summary->hosts.items[i].scope == summary->scope;
    if (out->length > length && hosts > 1)
        text_printf(out, " on %s hosts", number_label((double)hosts).text);
}

void add_window_devices(struct text *out, const struct summary *summary,
                        const struct window_summary *window)
{
    size_t counts[RAIL + 1] = {0};
    for (size_t i = 0; i < window->channels.count; i++) {
        size_t index = window->channels.items[i].channel_index;
        counts[noun_of(&summary->channels.items[index].channel)] +=
            window->channels.items[i].in_total && !is_further_part_of_node(summary, index, false);
    }
    add_nouns(out, counts);
}
