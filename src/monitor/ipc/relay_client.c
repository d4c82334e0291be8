#include "monitor/ipc/relay_client.h"

#include "base/clock.h"
#include "base/descriptor.h"
#include "formats/recording/writer.h"
#include "monitor/ipc/job.h"
#include "monitor/ipc/relay.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_UNSENT_BYTES (64 << 20)
#define PATIENCE_S 5

struct relay_client {
    struct record_writer writer;
    uint64_t run_id;
    struct descriptor socket;
    /*
     * Open while lines wait here for room in `socket`. If the process ends then, the run finds this
     * second stream cut off, and knows that it has not heard everything.
     */
    struct descriptor backlog_stream;
    bool broken;
};

/* It waits for the run unless `flags` is SOCK_NONBLOCK. */
static struct descriptor connect_to_run(uint64_t run_id, int flags)
{
    struct descriptor link =
        descriptor_adopt(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
    struct timeval patience = {.tv_sec = PATIENCE_S};
    if (link.is_open &&
        setsockopt(link.fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0) {
        for (enum relay_route route = 0; route < RELAY_ROUTE_COUNT; route++) {
            struct sockaddr_un address;
            socklen_t length = relay_address(run_id, route, &address);
            if (TEMP_FAILURE_RETRY(
                    connect(descriptor_fd(&link), (struct sockaddr *)&address, length)) == 0)
                return link;
            if (errno != ECONNREFUSED)
                break;
        }
    }
    descriptor_close(&link);
    return link;
}

struct relay_client *relay_connect(uint64_t run_id)
{
    struct relay_client *relay = calloc(1, sizeof *relay);
    if (!relay)
        return NULL;
    relay->run_id = run_id;
    relay->writer.has_no_samples = true;
    relay->socket = connect_to_run(run_id, 0);
    if (relay->socket.is_open)
        return relay;
    free(relay);
    return NULL;
}

static long send_some(const struct descriptor *link, const char *bytes, size_t length)
{
    return send(descriptor_fd(link), bytes, length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* A few lines, for which a new socket always has room. */
static void send_and_free(const struct descriptor *link, struct text *lines)
{
    send_some(link, lines->bytes, lines->length);
    text_free(lines);
}

static void open_backlog_stream(struct relay_client *relay)
{
    if (descriptor_fd(&relay->backlog_stream) >= 0)
        return;
    struct record_writer writer = {.has_no_samples = true};
    emit_origin(record_writer_sink(&writer), &(struct origin){.rank = -1});
    relay->backlog_stream = connect_to_run(relay->run_id, SOCK_NONBLOCK);
    send_and_free(&relay->backlog_stream, &writer.text);
}

/* `loss` says what was lost, or is NULL. */
static void close_backlog_stream(struct relay_client *relay, const char *loss)
{
    if (loss)
        open_backlog_stream(relay);
    if (!relay->backlog_stream.is_open)
        return;
    struct record_writer writer = {0};
    if (loss)
        emit_note(record_writer_sink(&writer), NO_CHANNEL, NOTE_WINDOWS_LOST, loss);
    emit_stop(record_writer_sink(&writer), 0, (struct outcome){0});
    send_and_free(&relay->backlog_stream, &writer.text);
    descriptor_close(&relay->backlog_stream);
}

static void break_off(struct relay_client *relay, const char *loss)
{
    relay->broken = true;
    text_free(&relay->writer.text);
    shutdown(descriptor_fd(&relay->socket), SHUT_WR);
    close_backlog_stream(relay, loss);
}

static bool is_relayed(const struct event *event)
{
    if (event->type == EVENT_NOTE)
        return event_is_note(event, NOTE_RANGES_QUEUED) ||
               event_is_note(event, NOTE_RANGES_SKIPPED) || event_is_note(event, NOTE_WINDOWS_LOST);
    return event->type != EVENT_SAMPLE && event->type != EVENT_USE && event->type != EVENT_IDLE &&
           event->type != EVENT_WORK && event->type != EVENT_TRIAL && event->type != EVENT_TUNING;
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

/* False at the deadline. True also if the socket has failed, which its next use will show. */
static bool await(const struct descriptor *link, short events, int64_t deadline_ns)
{
    for (int64_t left_ns; (left_ns = deadline_ns - monotonic_ns()) > 0;) {
        struct pollfd wanted = {.fd = descriptor_fd(link), .events = events};
        int count = wanted.fd < 0 ? 1 : poll(&wanted, 1, (int)(left_ns / NS_PER_MS) + 1);
        if (count > 0 || (count < 0 && errno != EINTR))
            return count > 0;
    }
    return false;
}

bool relay_send(struct relay_client *relay, int64_t deadline_ns)
{
    struct text *text = &relay->writer.text;
    size_t sent = 0;
    int cause = 0;
    while (sent < text->length && !cause) {
        long length = send_some(&relay->socket, text->bytes + sent, text->length - sent);
        if (length >= 0)
            sent += (size_t)length;
        else if (errno != EAGAIN && errno != EINTR)
            cause = errno;
        else if (!await(&relay->socket, POLLOUT, deadline_ns))
            break;
    }
    text_consume(text, sent);
    if (cause == EBADF)
        break_off(relay, "A process closed the descriptor that carries its windows, so its later "
                         "ones are missing. Close descriptors before the first monitor or range.");
    else if (cause || text->failed || text->length > MAX_UNSENT_BYTES)
        break_off(relay, "A process could not pass its windows on as fast as it made them, so its "
                         "later ones are missing. Mark fewer, longer windows.");
    else if (text->length > 0)
        open_backlog_stream(relay);
    else
        close_backlog_stream(relay, NULL);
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
    descriptor_close(&relay->socket);
    descriptor_close(&relay->backlog_stream);
    text_free(&relay->writer.text);
    free(relay);
}

bool mark_in_run(enum mark_type type, const char *name, const struct work_counts *work,
                 const struct tags *tags, struct error *error)
{
    int64_t now_ns = monotonic_ns();
    uint64_t run_id = enclosing_run().id;
    if (run_id == 0)
        return fail(error, "no `joules run` is measuring this process; start the script as "
                           "`joules run -- SCRIPT`. In a batch script, give `mark` the -o DIR of "
                           "its steps; to carry on unmeasured, give it --if-measured");
    struct relay_client *relay = relay_connect(run_id);
    if (!relay)
        return fail(error, "the `joules run` above this process has ended, or is on another host");
    struct text *text = &relay->writer.text;
    if (tags && tags->count > 0) {
        text_add(text, RECORDING_MAGIC " 1\n"); /* the first version has the line that follows */
        record_add_detail(text, &(struct mark){.tags = tags});
    }
    text_add(text, type == MARK_BEGIN ? "mark begin" : "mark end");
    record_add_word(text, name);
    text_printf(text, " %" PRId64, now_ns);
    if (work)
        record_add_work(text, work);
    text_add_char(text, '\n');

    int64_t deadline_ns = now_ns + PATIENCE_S * NS_PER_S;
    char answer = 0;
    if (!relay_send(relay, deadline_ns) || !await(&relay->socket, POLLIN, deadline_ns) ||
        read(descriptor_fd(&relay->socket), &answer, 1) != 1)
        answer = 0;
    relay_close(relay);
    if (answer == RELAY_UNKNOWN_WINDOW)
        return fail(error, "no window \"%s\" is open; open it with `joules mark begin`", name);
    return answer == RELAY_ACCEPTED ||
           fail(error, "the `joules run` above this process did not answer; it may be stopped");
}
