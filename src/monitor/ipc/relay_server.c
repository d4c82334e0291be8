#include "monitor/ipc/relay.h"

#include "base/clock.h"
#include "base/names.h"
#include "base/number.h"
#include "formats/recording/line_buffer.h"
#include "formats/recording/parser.h"
#include "formats/recording/words.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define EVENTS_PER_ROUND 64
/* However much descendants send, the collector gets back to its other work. */
#define MAX_ROUNDS 64
/* Of one process. Any more that it leaves open are counted to the end of the run. */
#define MAX_FOLLOWED_WINDOWS 4096

struct guest {
    struct guest *next;
    int fd;
    struct line_buffer lines;
    struct record_parser parser;
    uint64_t uid_hashes[MAX_CHANNELS];
    struct channel_set accelerators, readable;
    struct channel_set awaited; /* its own accelerators that it cannot read, or not yet */
    int map[MAX_CHANNELS];
    bool said_stop, unmeasured, was_late;
    LIST(struct mark) open_windows; /* they own their names */
};

struct relay_host {
    int listener, epoll;
    const struct channel_table *table;
    struct sink sink;
    struct guest *guests;
    bool had_guest;
    struct names names;
    LIST(struct mark) shell_windows; /* open ones, oldest first */
};

/* A socket with no file name has no permissions either. */
static bool is_own_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    const char *caller = geteuid() == 0 ? getenv("SUDO_UID") : NULL;
    int64_t caller_uid;
    return peer.uid == geteuid() || peer.uid == 0 ||
           (caller && parse_integer(caller, &caller_uid) && peer.uid == caller_uid);
}

static void note_loss(struct relay_host *host, const char *text)
{
    emit_note(host->sink, NO_CHANNEL, NOTE_WINDOWS_LOST, text);
}

static void dismiss(struct relay_host *host, struct guest *guest)
{
    struct guest **link = &host->guests;
    while (*link != guest)
        link = &(*link)->next;
    *link = guest->next;
    epoll_ctl(host->epoll, EPOLL_CTL_DEL, guest->fd, NULL);
    close(guest->fd);
    for (size_t i = 0; i < guest->open_windows.count; i++)
        free((char *)guest->open_windows.items[i].name);
    free(guest->open_windows.items);
    line_buffer_free(&guest->lines);
    record_parser_free(&guest->parser);
    free(guest);
}

static void admit(struct relay_host *host)
{
    for (int fd; (fd = accept4(host->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)) >= 0;) {
        struct guest *guest = is_own_user(fd) ? calloc(1, sizeof *guest) : NULL;
        struct epoll_event wanted = {EPOLLIN, {.ptr = guest}};
        if (!guest || epoll_ctl(host->epoll, EPOLL_CTL_ADD, fd, &wanted) != 0) {
            if (guest)
                note_loss(host, "A process could not be listened to, so its windows are missing.");
            free(guest);
            close(fd);
            continue;
        }
        guest->fd = fd;
        guest->next = host->guests;
        host->guests = guest;
        host->had_guest = true;
    }
    if (errno == EMFILE || errno == ENFILE)
        note_loss(host, "joules ran out of file descriptors, so some processes' windows may be "
                        "missing. Raise `ulimit -n`.");
}

static bool take_shell_window(struct relay_host *host, struct mark *mark)
{
    for (size_t i = host->shell_windows.count; i-- > 0;) {
        struct mark *open = &host->shell_windows.items[i];
        if (strcmp(open->name, mark->name) == 0) {
            mark->begin_ns = open->begin_ns < mark->end_ns ? open->begin_ns : mark->end_ns;
            memmove(open, open + 1, (--host->shell_windows.count - i) * sizeof *open);
            return true;
        }
    }
    return false;
}

static bool keep_shell_window(struct relay_host *host, const struct mark *mark)
{
    const char *name = names_intern(&host->names, mark->name);
    struct mark *open = name ? LIST_ADD(&host->shell_windows) : NULL;
    if (open)
        *open = (struct mark){.name = name, .begin_ns = mark->begin_ns};
    return open != NULL;
}

static void serve_shell_mark(struct relay_host *host, const struct guest *guest, char *cursor)
{
    const char *verb = next_word(&cursor);
    struct mark mark = {.name = unescape(next_word(&cursor)), .channels = host->table->all};
    if (!mark.name || !next_integer(&cursor, 0, MAX_TIME_NS, &mark.end_ns) ||
        !rest_as_work(&cursor, &mark.work))
        return;
    mark.begin_ns = mark.end_ns;
    mark.type = strcmp(verb, "begin") == 0 ? MARK_BEGIN : MARK_END;
    bool known =
        mark.type == MARK_BEGIN ? keep_shell_window(host, &mark) : take_shell_window(host, &mark);
    if (known)
        emit_mark(host->sink, &mark);
    send(guest->fd, &(char){known ? RELAY_ACCEPTED : RELAY_UNKNOWN_WINDOW}, 1, MSG_NOSIGNAL);
}

static void match_channel(struct relay_host *host, struct guest *guest, int index)
{
    guest->map[index] = -1;
    for (size_t i = 0; i < host->table->channels.count; i++)
        if (hash_string(host->table->channels.items[i].uid) == guest->uid_hashes[index])
            guest->map[index] = (int)i;
    /* A placeholder that the run has just replaced will be replaced there too. */
    bool is_settled =
        host->table->revision == 0 || channel_set_has(&guest->readable, (unsigned)index);
    if (guest->map[index] < 0 && channel_set_has(&guest->accelerators, (unsigned)index) &&
        is_settled && !expects_channels(host->table))
        note_loss(host, "A process measures an accelerator that this run does not, so its "
                        "windows here leave that device out. `--devices all` includes it.");
}

static void take_channel(struct relay_host *host, struct guest *guest, int index,
                         const struct channel *channel)
{
    guest->uid_hashes[index] = hash_string(channel->uid);
    if (kind_is_accelerator(channel->kind))
        channel_set_add(&guest->accelerators, (unsigned)index);
    if (channel->quantities)
        channel_set_add(&guest->readable, (unsigned)index);
    channel_set_put(&guest->awaited, (unsigned)index,
                    kind_is_accelerator(channel->kind) && !channel->quantities &&
                        !channel->foreign);
    match_channel(host, guest, index);
}

/*
 * While the run waits for a driver, a window on any accelerator may be on one that is expected.
 * Only its end says so: a beginning would stay open on whichever device the placeholder turns out
 * to be.
 */
static struct channel_set map_channels(const struct relay_host *host, const struct guest *guest,
                                       const struct mark *mark)
{
    struct channel_set set =
        channel_set_map(&mark->channels, guest->map, guest->parser.channel_count);
    if (mark->type == MARK_BEGIN)
        return channel_set_difference(set, host->table->expected);
    bool on_accelerator =
        !channel_set_is_empty(channel_set_intersection(mark->channels, guest->accelerators));
    return on_accelerator ? channel_set_union(set, host->table->expected) : set;
}

static void follow_window(struct guest *guest, const struct mark *mark)
{
    if (mark->type == MARK_BEGIN && guest->open_windows.count < MAX_FOLLOWED_WINDOWS) {
        char *name = strdup(mark->name);
        struct mark *open = name ? LIST_ADD(&guest->open_windows) : NULL;
        if (open)
            *open = (struct mark){MARK_END, name, mark->channels, .begin_ns = mark->begin_ns};
        else
            free(name);
    }
    for (size_t i = mark->type == MARK_END ? guest->open_windows.count : 0; i-- > 0;) {
        struct mark *open = &guest->open_windows.items[i];
        if (open->begin_ns == mark->begin_ns && strcmp(open->name, mark->name) == 0) {
            free((char *)open->name);
            *open = guest->open_windows.items[--guest->open_windows.count];
            return;
        }
    }
}

/* Left open, they would swallow the rest of the run, and every later window of their name. */
static void end_open_windows(struct relay_host *host, struct guest *guest, int64_t end_ns)
{
    if (guest->open_windows.count > 0)
        emit_note(host->sink, NO_CHANNEL, NOTE_WINDOW_UNENDED,
                  "A process ended with windows open, so they are counted up to its end.");
    for (; guest->open_windows.count > 0; guest->open_windows.count--) {
        struct mark *open = &guest->open_windows.items[guest->open_windows.count - 1];
        open->end_ns = later_ns(end_ns, open->begin_ns);
        emit_mark(host->sink, open);
        free((char *)open->name);
    }
}

static void note_unmeasured(struct relay_host *host, struct guest *guest)
{
    if (!guest->unmeasured)
        note_loss(host, "A process's windows are on none of this run's devices, so their time and "
                        "work are counted with no energy. Give both the same devices.");
    guest->unmeasured = true;
}

/* Its driver answers after the run's; or never, in a worker that was forked before the answer. */
static void note_if_late(struct relay_host *host, struct guest *guest, const struct mark *mark)
{
    struct channel_set awaited = channel_set_intersection(mark->channels, guest->awaited);
    if (guest->was_late || mark->type == MARK_BEGIN || expects_channels(host->table) ||
        channel_set_is_empty(awaited) ||
        !channel_set_is_empty(channel_set_map(&awaited, guest->map, guest->parser.channel_count)))
        return;
    guest->was_late = true;
    note_loss(host, "A process ended windows before it knew its GPUs, so those windows leave them "
                    "out. Raise JOULES_DRIVER_TIMEOUT_S, so that it waits for the driver.");
}

static void serve_line(struct relay_host *host, struct guest *guest, char *line)
{
    struct event event;
    if (strncmp(line, "mark ", strlen("mark ")) == 0) {
        serve_shell_mark(host, guest, line + strlen("mark "));
    } else if (record_parse(&guest->parser, line, &event) != PARSED_EVENT) {
        return;
    } else if (event.type == EVENT_CHANNEL || event.type == EVENT_UPDATE) {
        take_channel(host, guest, event.channel_index, event.channel);
    } else if (event.type == EVENT_MARK) {
        struct mark mark = *event.mark;
        mark.channels = map_channels(host, guest, event.mark);
        if (channel_set_is_empty(mark.channels) && !expects_channels(host->table))
            note_unmeasured(host, guest);
        note_if_late(host, guest, event.mark);
        follow_window(guest, &mark);
        emit_mark(host->sink, &mark);
    } else if (event.type == EVENT_STOP) {
        end_open_windows(host, guest, event.time_ns);
        guest->said_stop = true;
    }
}

static void listen_to(struct relay_host *host, struct guest *guest)
{
    long length = line_buffer_fill(&guest->lines, guest->fd);
    bool gone = length == 0 || (length < 0 && errno != EAGAIN);
    for (char *line; (line = line_buffer_next(&guest->lines));)
        serve_line(host, guest, line);
    if (!gone)
        return;
    if (guest->parser.has_origin && !guest->said_stop)
        note_loss(host, "A process ended without closing its monitor, so its windows of the last "
                        "0.1 s or so may be missing. If it made them faster than joules could take "
                        "them, more are.");
    end_open_windows(host, guest, monotonic_ns());
    dismiss(host, guest);
}

struct relay_host *relay_host_open(uint64_t run_id, const struct channel_table *table,
                                   struct sink sink)
{
    struct relay_host *host = calloc(1, sizeof *host);
    if (!host)
        return NULL;
    *host = (struct relay_host){socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                                epoll_create1(EPOLL_CLOEXEC), table, .sink = sink};
    struct sockaddr_un address;
    socklen_t length = relay_address(run_id, &address);
    /* Edge-triggered, so that a connection that cannot be accepted does not make it spin. */
    struct epoll_event wanted = {EPOLLIN | EPOLLET, {.ptr = NULL}};
    if (host->listener >= 0 && host->epoll >= 0 &&
        bind(host->listener, (struct sockaddr *)&address, length) == 0 &&
        listen(host->listener, SOMAXCONN) == 0 &&
        epoll_ctl(host->epoll, EPOLL_CTL_ADD, host->listener, &wanted) == 0)
        return host;
    relay_host_close(host);
    return NULL;
}

void relay_host_set_channels(struct relay_host *host, const struct channel_table *table)
{
    host->table = table;
    for (struct guest *guest = host->guests; guest; guest = guest->next)
        for (int i = 0; i < guest->parser.channel_count; i++)
            match_channel(host, guest, i);
}

int relay_host_fd(const struct relay_host *host)
{
    return host->epoll;
}

bool relay_host_serve(struct relay_host *host)
{
    struct epoll_event events[EVENTS_PER_ROUND];
    for (int round = 0, count = 1; round < MAX_ROUNDS && count > 0; round++) {
        count = epoll_wait(host->epoll, events, EVENTS_PER_ROUND, 0);
        for (int i = 0; i < count; i++) {
            if (events[i].data.ptr)
                listen_to(host, events[i].data.ptr);
            else
                admit(host);
        }
    }
    return host->had_guest;
}

void relay_host_close(struct relay_host *host)
{
    if (!host)
        return;
    while (host->guests)
        dismiss(host, host->guests);
    if (host->listener >= 0)
        close(host->listener);
    if (host->epoll >= 0)
        close(host->epoll);
    names_free(&host->names);
    free(host->shell_windows.items);
    free(host);
}
