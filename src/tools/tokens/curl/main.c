/* joules-tokens: follows an inference server's counters through one measurement. */
#include "base/clock.h"
#include "tools/common/console.h"
#include "tools/common/inheritance.h"
#include "tools/common/signal_forwarding.h"
#include "tools/tokens/count.h"
#include "tools/tokens/curl/scraper.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

/* Judgements. A server takes longer than one poll to restart, and less than STILL_S for a step. */
#define POLL_EVERY_MS 1000
#define STILL_S 0.25

struct watch {
    struct scraper scraper;
    struct server_reading first, latest;
    struct server_reading last_busy; /* the latest that showed requests running */
    struct stray_requests strays;
    bool restarted;
    struct error failure; /* of the last reading that failed */
};

/* Signals to the terminal or to the whole job are for the command. Only joules ends this. */
static void stand_apart(void)
{
    signals_hold();
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* had it died already, the socket would be closed */
    struct inheritance inheritance;
    inheritance_capture(&inheritance);
    for (size_t i = 0; i < inheritance.descriptors.count; i++)
        if (inheritance.descriptors.items[i] > STDERR_FILENO)
            close(inheritance.descriptors.items[i]);
    inheritance_free(&inheritance);
}

static bool read_again(struct watch *watch, int64_t deadline_ns, int stop_fd)
{
    struct server_reading reading;
    if (!scraper_read(&watch->scraper, deadline_ns, stop_fd, &reading, &watch->failure))
        return false;
    watch->restarted |= server_restarted(&watch->latest, &reading);
    watch->latest = reading;
    if (reading.values[SERVER_RUNNING] > 0)
        watch->last_busy = reading;
    return true;
}

/* False if no time would be left for another reading. */
static bool pause_before(int64_t deadline_ns)
{
    int64_t next_ns = monotonic_ns() + s_to_ns(STILL_S);
    if (next_ns >= deadline_ns)
        return false;
    sleep_until_ns(next_ns);
    return true;
}

static bool read_start(struct watch *watch)
{
    int64_t deadline_ns = monotonic_ns() + s_to_ns(SERVER_PATIENCE_S);
    if (!scraper_read(&watch->scraper, deadline_ns, -1, &watch->first, &watch->failure))
        return false;
    watch->latest = watch->first;
    /* The gauge may only be late to fall. */
    watch->strays.at_start = watch->first.values[SERVER_RUNNING] > 0;
    if (watch->strays.at_start && pause_before(deadline_ns) && read_again(watch, deadline_ns, -1))
        watch->strays.at_start = server_is_busy(&watch->first, &watch->latest);
    watch->first = watch->last_busy = watch->latest;
    return true;
}

/* Reads until the counters stand still, since some move only after a reply has been sent. */
static bool read_end(struct watch *watch, struct server_reading *last)
{
    int64_t deadline_ns = monotonic_ns() + s_to_ns(SERVER_PATIENCE_S);
    struct error first_failure = {0};
    while (!read_again(watch, deadline_ns, -1)) {
        /* A later try may fail only for want of time. */
        if (!first_failure.message[0])
            first_failure = watch->failure;
        watch->failure = first_failure;
        if (!pause_before(deadline_ns))
            return false;
    }
    const struct server_reading at_end = watch->latest;
    bool is_busy = at_end.values[SERVER_RUNNING] > 0;
    bool is_moving = false;
    while (!watch->restarted && pause_before(deadline_ns)) {
        struct server_reading before = watch->latest;
        if (!read_again(watch, deadline_ns, -1))
            continue;
        is_moving = server_counted_more(&before, &watch->latest);
        is_busy = server_is_busy(&before, &watch->latest);
        if (!is_busy && !is_moving && server_counted_more(&watch->first, &watch->latest))
            break;
    }
    watch->strays.at_end = is_busy || is_moving;
    watch->strays.abandoned = !is_busy && server_lost_requests(&watch->last_busy, &watch->latest);
    /* What a busy server has counted since is work whose energy was not measured. */
    *last = is_busy ? at_end : watch->latest;
    return true;
}

static struct token_count count_tokens(struct watch *watch, const char *url)
{
    bool has_start = scraper_open(&watch->scraper, url, &watch->failure) && read_start(watch);
    send(STDOUT_FILENO, "", 1, MSG_NOSIGNAL);
    if (!has_start)
        return count_unknown(NOTE_TOKENS_UNKNOWN,
                             "The tokens are unknown: at the start, the server %s.",
                             watch->failure.message);
    struct pollfd end = {.fd = STDIN_FILENO, .events = POLLIN};
    while (!watch->restarted && poll(&end, 1, POLL_EVERY_MS) <= 0)
        read_again(watch, monotonic_ns() + s_to_ns(SERVER_PATIENCE_S), STDIN_FILENO);
    struct server_reading last;
    bool has_end = !watch->restarted && read_end(watch, &last);
    if (watch->restarted)
        return count_unknown(NOTE_SERVER_RESTARTED,
                             "The tokens are unknown: the server restarted, and its counters with "
                             "it. See its log for why, and measure again. If the URL is a load "
                             "balancer's, give that of one server.");
    if (!has_end)
        return count_unknown(NOTE_TOKENS_UNKNOWN,
                             "The tokens are unknown: at the end, the server %s. It must outlast "
                             "the command.",
                             watch->failure.message);
    return count_between(&watch->first, &last, watch->strays);
}

int main(int argc, char **argv)
{
    static struct watch watch;
    if (argc == 3 && strcmp(argv[1], TOKENS_CHECK_WORD) == 0) {
        if (scraper_open(&watch.scraper, argv[2], &watch.failure))
            return STATUS_OK;
        fputs(watch.failure.message, stderr);
        return STATUS_FAILED;
    }
    if (argc != 2 || argv[1][0] == '-') {
        complain("this program serves 'joules run --tokens-from URL'; use that");
        return STATUS_USAGE;
    }
    stand_apart();
    struct token_count count = count_tokens(&watch, argv[1]);
    return send(STDOUT_FILENO, &count, sizeof count, MSG_NOSIGNAL) < 0 ? STATUS_FAILED : STATUS_OK;
}
