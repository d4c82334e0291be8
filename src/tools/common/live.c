#include "tools/common/live.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "tools/common/signal_forwarding.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A counter is read once a second, and the last moments must hold a reading of it. */
#define LEAST_RECENT_S 1.25
#define STALE_AFTER_S 3.0
#define READER_PATIENCE_MS 2000

static bool parse_duration(const char *value, void *field, struct error *expected)
{
    return parse_in_range(value, 0.1, 1e9, "seconds", field, expected);
}

const struct option_spec duration_option[] = {
    {"duration", "S", "Stop after S seconds.", .offset = offsetof(struct live, duration_s),
     .parse = parse_duration},
    {0},
};

bool parse_every(const char *value, void *field, struct error *expected)
{
    return parse_in_range(value, 0.1, 3600, "seconds", field, expected);
}

static int hold_signals(bool on_terminal)
{
    sigset_t signals = ending_signals();
    if (on_terminal) {
        add_unless_ignored(&signals, SIGTSTP);
        sigaddset(&signals, SIGWINCH);
        sigaddset(&signals, SIGCONT);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

bool live_start(struct live *live, bool on_terminal)
{
    struct error error;
    live->signal_fd = hold_signals(on_terminal);
    if (live->signal_fd < 0)
        fail(&error, "cannot wait for signals: %s", strerror(errno));
    else
        live->monitor = monitor_open(&live->options, &error);
    if (!live->monitor) {
        complain("%s", error.message);
        return false;
    }
    monitor_start(live->monitor);
    live->tick_ns = monitor_start_ns(live->monitor);
    return true;
}

static int64_t end_ns(const struct live *live)
{
    return live->duration_s > 0 ? monitor_start_ns(live->monitor) + s_to_ns(live->duration_s)
                                : INT64_MAX;
}

static enum live_event take_signal(struct live *live)
{
    struct signalfd_siginfo info;
    if (read(live->signal_fd, &info, sizeof info) != sizeof info || info.ssi_signo == SIGWINCH ||
        info.ssi_signo == SIGCONT)
        return LIVE_REDRAW;
    if (info.ssi_signo == SIGTSTP)
        return LIVE_SUSPEND;
    live->interrupted = true;
    return LIVE_END;
}

enum live_event live_wait(struct live *live, int input_fd, double timeout_s)
{
    struct pollfd fds[] = {{.fd = live->signal_fd, .events = POLLIN},
                           {.fd = input_fd, .events = POLLIN}};
    int64_t every_ns = s_to_ns(live->every_s);
    int64_t wait_ns = earlier_ns(live->tick_ns + every_ns, end_ns(live)) - monotonic_ns();
    struct timespec wait = ns_to_timespec(s_to_ns(confined(ns_to_s(wait_ns), 0, timeout_s)));
    if (ppoll(fds, COUNT_OF(fds), &wait, NULL) > 0 && fds[0].revents)
        return take_signal(live);
    int64_t now_ns = monotonic_ns();
    if (now_ns >= end_ns(live))
        return LIVE_END;
    if (now_ns < live->tick_ns + every_ns)
        return fds[1].revents ? LIVE_INPUT : LIVE_TIMEOUT;
    live->tick_ns = now_ns - (now_ns - live->tick_ns) % every_ns;
    return LIVE_TICK;
}

void live_stop(struct live *live)
{
    monitor_stop(live->monitor, (struct outcome){.exit_code = -1}, SETTLE_IF_LONG);
}

void live_close(struct live *live)
{
    monitor_close(live->monitor);
    if (live->signal_fd >= 0)
        close(live->signal_fd);
}

static bool should_end(const struct live *live)
{
    sigset_t ending = ending_signals();
    sigset_t pending;
    sigpending(&pending);
    sigandset(&pending, &pending, &ending);
    return live->interrupted || !sigisemptyset(&pending);
}

bool live_print(struct live *live, struct text *text)
{
    const char *cause = text->failed ? strerror(ENOMEM) : NULL;
    for (size_t done = 0; done < text->length && !cause;) {
        struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
        if (poll(&output, 1, READER_PATIENCE_MS) <= 0) {
            cause = should_end(live) ? "nothing is reading it" : NULL;
            continue;
        }
        /* A pipe with any room takes this much without blocking. */
        size_t length = text->length - done < PIPE_BUF ? text->length - done : PIPE_BUF;
        ssize_t written = write(STDOUT_FILENO, text->bytes + done, length);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR && errno != EAGAIN)
            cause = strerror(errno);
    }
    text_free(text);
    if (cause)
        complain("cannot write to standard output: %s", cause);
    return !cause;
}

struct sample live_readings(struct monitor *monitor, size_t channel)
{
    struct sample sample = monitor_latest(monitor, channel);
    double age_s = ns_to_s(monitor_now_ns(monitor) - sample.time_ns);
    if (age_s > fmax(STALE_AFTER_S, monitor_channel(monitor, channel)->max_step_s))
        sample.present = 0;
    return sample;
}

bool live_update(const struct live *live, struct snapshot *snapshot, double recent_s)
{
    struct monitor *monitor = live->monitor;
    recent_s = fmax(recent_s, fmax(LEAST_RECENT_S, 2 * live->options.interval_s));
    int64_t now_ns = monitor_now_ns(monitor);
    int64_t since_ns = later_ns(now_ns - s_to_ns(recent_s), monitor_start_ns(monitor));
    struct summary whole;
    struct summary recent;
    bool made = monitor_summarise(monitor, &whole);
    made &= monitor_summarise_between(monitor, since_ns, now_ns, &recent);
    for (size_t i = 0; made && i < recent.channels.count; i++) {
        struct sample readings = live_readings(monitor, i);
        for (enum quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
            snapshot->channels[i].now[quantity] = sample_value(&readings, quantity);
        snapshot->channels[i].now[POWER_W] = recent.channels.items[i].figures.mean_power_w;
    }
    if (made)
        snapshot_advance(snapshot, &whole);
    summary_free(&whole);
    summary_free(&recent);
    return made;
}
