#include "monitor/ipc/relay_client.h"

#include "base/clock.h"
#include "formats/recording/writer.h"
#include "monitor/ipc/job.h"
#include "monitor/ipc/relay.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_UNSENT_BYTES (64 << 20)
#define PATIENCE_S 5

struct relay_client {
    struct record_writer writer;
    int fd;
    ino_t inode; /* of the socket */
    bool broken;
};

/* 0 unless it is a socket. */
static ino_t socket_inode(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

struct relay_client *relay_connect(uint64_t run_id)
{
    struct relay_client *relay = calloc(1, sizeof *relay);
    if (!relay)
        return NULL;
    struct sockaddr_un address;
    socklen_t length = relay_address(run_id, &address);
    struct timeval patience = {.tv_sec = PATIENCE_S};
    relay->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    relay->inode = socket_inode(relay->fd);
    if (relay->fd >= 0 &&
        setsockopt(relay->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        connect(relay->fd, (struct sockaddr *)&address, length) == 0)
        return relay;
    relay_close(relay);
    return NULL;
}

static bool is_relayed(const struct event *event)
{
    if (event->type == EVENT_NOTE)
        return relay_is_note(event, NOTE_RANGES_QUEUED) ||
               relay_is_note(event, NOTE_RANGES_SKIPPED);
    return event->type != EVENT_SAMPLE && event->type != EVENT_PROCESS_USE;
}

static void take_event(void *self, const struct event *event)
{
    struct relay_client *relay = self;
    struct sink writer = record_writer_sink(&relay->writer);
    if (!relay->broken && is_relayed(event))
        writer.take(writer.self, event);
}

struct sink relay_sink(struct relay_client *relay)
{
    return (struct sink){take_event, relay};
}

static bool await(int fd, short events, int64_t deadline_ns)
{
    for (int64_t left_ns; (left_ns = deadline_ns - monotonic_ns()) > 0;)
        if (poll(&(struct pollfd){.fd = fd, .events = events}, 1, (int)(left_ns / NS_PER_MS) + 1) >
            0)
            return true;
    return false;
}

bool relay_send(struct relay_client *relay, int64_t deadline_ns)
{
    struct text *text = &relay->writer.text;
    /* A program that closes every descriptor may have given this number to one of its own. */
    if (text->length > 0 && socket_inode(relay->fd) != relay->inode) {
        relay->fd = -1;
        relay->broken = true;
    }
    size_t sent = 0;
    while (sent < text->length && !relay->broken) {
        long length =
            send(relay->fd, text->bytes + sent, text->length - sent, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (length >= 0)
            sent += (size_t)length;
        else if (errno != EAGAIN && errno != EINTR)
            relay->broken = true;
        else if (!await(relay->fd, POLLOUT, deadline_ns))
            break;
    }
    text_consume(text, sent);
    relay->broken |= text->failed || text->length > MAX_UNSENT_BYTES;
    if (relay->broken) {
        text_free(text);
        shutdown(relay->fd, SHUT_WR);
    }
    return !relay->broken;
}

bool relay_has_unsent(const struct relay_client *relay)
{
    return relay->writer.text.length > 0;
}

void relay_finish(struct relay_client *relay, int64_t patience_ns)
{
    const struct text *text = &relay->writer.text;
    for (size_t before = SIZE_MAX; text->length > 0 && text->length < before;) {
        before = text->length;
        relay_send(relay, monotonic_ns() + patience_ns);
    }
}

void relay_close(struct relay_client *relay)
{
    if (!relay)
        return;
    if (relay->fd >= 0)
        close(relay->fd);
    text_free(&relay->writer.text);
    free(relay);
}

bool mark_in_run(enum mark_type type, const char *name, const struct work_counts *work,
                 struct error *error)
{
    int64_t now_ns = monotonic_ns();
    uint64_t run_id = enclosing_run().id;
    if (run_id == 0)
        return fail(error, "no `joules run` is measuring this process; start the script as "
                           "`joules run -- SCRIPT`");
    struct relay_client *relay = relay_connect(run_id);
    if (!relay)
        return fail(error, "the `joules run` above this process has ended, or is on another host");
    struct text *text = &relay->writer.text;
    text_add(text, type == MARK_BEGIN ? "mark begin" : "mark end");
    record_add_word(text, name);
    text_printf(text, " %" PRId64, now_ns);
    if (work)
        record_add_work(text, work);
    text_add_char(text, '\n');

    int64_t deadline_ns = now_ns + PATIENCE_S * NS_PER_S;
    char answer = 0;
    if (!relay_send(relay, deadline_ns) || !await(relay->fd, POLLIN, deadline_ns) ||
        read(relay->fd, &answer, 1) != 1)
        answer = 0;
    relay_close(relay);
    if (answer == RELAY_UNKNOWN_WINDOW)
        return fail(error, "no window \"%s\" is open; open it with `joules mark begin`", name);
    return answer == RELAY_ACCEPTED ||
           fail(error, "the `joules run` above this process did not answer; it may be stopped");
}
