#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void require_at(bool condition, const char *text, const char *file, int line)
{
    if (condition)
        return;
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, text);
    abort();
}

int open_bytes(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", 0);
    require(fd >= 0 && pwrite(fd, data, size, 0) == (ssize_t)size);
    return fd;
}

static void check_mark(struct stream_check *check, const struct mark *mark)
{
    require(check->started && mark->begin_ns >= check->start_ns);
    require(mark->name[0] && strlen(mark->name) <= MAX_NAME_BYTES);
    require(mark->type == MARK_BEGIN || mark->end_ns >= mark->begin_ns);
    check->open_windows += mark->type == MARK_BEGIN ? 1 : -1;
    require(check->open_windows >= 0);
}

static void take(void *self, const struct event *event)
{
    struct stream_check *check = self;
    int index = event->channel_index;
    if (event->type == EVENT_ORIGIN) {
        require(!check->has_origin || check->stopped);
        *check = (struct stream_check){.has_origin = true};
    }
    require(check->has_origin && !check->stopped);
    if (event->type == EVENT_CHANNEL) {
        require(index == check->channel_count++ && index < MAX_CHANNELS);
        require(event->channel->kind < KIND_COUNT);
        check->last_ns[index] = INT64_MIN;
    } else if (event->type == EVENT_UPDATE) {
        require(index >= 0 && index < check->channel_count);
    } else if (event->type == EVENT_START) {
        require(!check->started);
        check->started = true;
        check->start_ns = event->time_ns;
    } else if (event->type == EVENT_SAMPLE) {
        require(index >= 0 && index < check->channel_count);
        require(event->sample->time_ns >= check->last_ns[index]);
        check->last_ns[index] = event->sample->time_ns;
    } else if (event->type == EVENT_MARK) {
        check_mark(check, event->mark);
    } else if (event->type == EVENT_STOP) {
        require(check->started && event->time_ns >= check->start_ns && check->open_windows == 0);
        check->stopped = true;
    }
}

struct sink stream_check_sink(struct stream_check *check)
{
    return (struct sink){take, check};
}
