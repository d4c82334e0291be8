#include "monitor/holders.h"

#include "monitor/ipc/job.h"
#include "monitor/stream.h"

#include <string.h>
#include <unistd.h>

#define MAX_ANCESTORS 64

static void identify(struct holders *holders, int64_t pid)
{
    for (int depth = 0; depth < MAX_ANCESTORS && pid > 0 && pid != getpid(); depth++)
        pid = parent_pid(pid);
    holders->job |= pid == getpid();
    holders->other |= pid == 0;
}

/*
 * A library's monitor may be watching another process, and process ids may be another namespace's.
 * So only an IPU of the job's own proves that the rest are not.
 */
static bool is_foreign(const struct monitor *monitor, const struct holders *holders, bool has_own)
{
    return !holders->job && (has_own || (holders->other && monitor->options.hosts_command));
}

static void place(struct monitor *monitor, struct feed *feed, bool foreign, bool shared)
{
    if (feed->channel.foreign == foreign && (feed->channel.shared || !shared))
        return;
    feed->channel.foreign = foreign;
    feed->channel.shared |= shared;
    emit_update(stream_sink(monitor), (int)(feed - monitor->feeds.items), &feed->channel);
}

static void place_board(struct monitor *monitor, struct feed *board)
{
    size_t own_count = 0;
    size_t count = 0;
    bool had_others = false;
    for (size_t i = 0; i < monitor->feeds.count; i++) {
        const struct feed *feed = &monitor->feeds.items[i];
        if (feed->channel.kind == KIND_IPU &&
            strcmp(feed->channel.parent_uid, board->channel.uid) == 0) {
            count++;
            own_count += !feed->channel.foreign;
            had_others |= feed->holders.other;
        }
    }
    if (count > 0)
        place(monitor, board, own_count == 0, had_others);
}

void follow_holder(struct monitor *monitor, struct feed *feed, int32_t pid)
{
    if (pid == feed->holders.newest_pid || monitor->inventory.selection.devices)
        return;
    feed->holders.newest_pid = pid;
    identify(&feed->holders, pid);
    struct feed *feeds = monitor->feeds.items;
    size_t count = monitor->feeds.count;
    bool has_own = false;
    for (size_t i = 0; i < count; i++)
        has_own |= feeds[i].holders.job;
    for (size_t i = 0; i < count; i++)
        if (feeds[i].channel.kind == KIND_IPU)
            place(monitor, &feeds[i], is_foreign(monitor, &feeds[i].holders, has_own),
                  feeds[i].holders.other && monitor->options.hosts_command);
    for (size_t i = 0; i < count; i++)
        if (feeds[i].channel.kind == KIND_MODULE)
            place_board(monitor, &feeds[i]);
}
