#include "base/clock.h"
#include "render/prometheus/prometheus.h"
#include "tools/commands.h"
#include "tools/common/live.h"
#include "tools/common/option_groups.h"
#include "tools/serve/http.h"
#include "tools/serve/listener.h"
#include "tools/serve/textfile.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

/* However often clients ask, the monitor is asked no more often than this. */
#define FRESH_FOR_NS (20 * NS_PER_MS)

static const struct usage usage = {
    .command = "serve",
    .synopsis = "[options]",
    .about = "Serves energy, power, clocks, throttling and the sensors' health to Prometheus, at "
             "/metrics. It has no passwords and no TLS.",
    .examples = "joules serve\n"
                "joules serve --devices all --listen 0.0.0.0:" DEFAULT_PORT "\n"
                "joules serve --textfile /var/lib/prometheus/node-exporter/joules.prom",
};

struct server {
    struct live live;
    struct address address;
    const char *textfile;
    struct http *http;

    pthread_mutex_t lock; /* of the rest; never held during I/O */
    struct snapshot snapshot;
    struct text metrics;
    int64_t stale_at_ns;
};

static const struct option_spec serve_options[] = {
    {"listen", "HOST:PORT",
     "Where to listen. The default is 127.0.0.1:" DEFAULT_PORT ", or nowhere with --textfile.",
     .offset = offsetof(struct server, address), .parse = parse_address},
    {"textfile", "PATH", "Keep the metrics in this file, for node_exporter.",
     .offset = offsetof(struct server, textfile)},
    {"every", "S", "Seconds between writes of that file. The default is 5.",
     .offset = offsetof(struct server, live.every_s), .parse = parse_every},
    {0},
};

static void render_metrics(void *self, struct text *out)
{
    struct server *server = self;
    pthread_mutex_lock(&server->lock);
    if (monotonic_ns() >= server->stale_at_ns) {
        text_free(&server->metrics);
        server->metrics.failed = !live_update(&server->live, &server->snapshot, 0);
        render_prometheus(&server->snapshot, &server->metrics);
        server->stale_at_ns = monotonic_ns() + FRESH_FOR_NS;
    }
    text_add(out, text_string(&server->metrics));
    out->failed |= server->metrics.failed;
    pthread_mutex_unlock(&server->lock);
}

static bool write_textfile(struct server *server, struct error *error)
{
    if (!server->textfile)
        return true;
    struct text metrics = {0};
    render_metrics(server, &metrics);
    bool written = textfile_replace(server->textfile, &metrics, error);
    text_free(&metrics);
    return written;
}

static bool start_listening(struct server *server, struct error *error)
{
    if (!*server->address.port)
        return true;
    int fd = listener_open(&server->address, error);
    if (fd < 0)
        return false;
    server->http = http_start(fd, (struct metrics_source){render_metrics, server}, error);
    struct text place = {0};
    listener_describe(fd, &place);
    if (server->http)
        complain("serving http://%s/metrics", text_string(&place));
    text_free(&place);
    return server->http;
}

/* A disk that fills up may empty again, so it carries on, and complains once each time. */
static void run_until_stopped(struct server *server)
{
    bool written = true;
    while (live_wait(&server->live, -1, INFINITY) != LIVE_END) {
        struct error error;
        bool was_written = written;
        written = write_textfile(server, &error);
        if (was_written && !written)
            complain("%s", error.message);
    }
}

static bool serve(struct server *server, struct error *error)
{
    if (!start_listening(server, error) || !write_textfile(server, error))
        return false;
    run_until_stopped(server);
    http_stop(server->http);
    server->http = NULL;
    live_stop(&server->live);
    server->stale_at_ns = 0;
    return write_textfile(server, error);
}

int command_serve(char **words)
{
    static struct server server = {.live.every_s = 5, .lock = PTHREAD_MUTEX_INITIALIZER};
    const struct option_group groups[] = {
        {serve_options, &server},
        {duration_option, &server.live},
        {selection_options, &server.live.options.selection},
        {sampling_options, &server.live.options},
        {0},
    };
    int status = STATUS_USAGE;
    if (!parse_options(&usage, groups, words, &status))
        return status;
    if (words[0])
        return wrong_usage(&usage, "'serve' takes only options, not '%s'", words[0]);
    if (!server.textfile && !*server.address.port)
        server.address = (struct address){"127.0.0.1", DEFAULT_PORT};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!live_start(&server.live, false))
        return STATUS_FAILED;
    snapshot_init(&server.snapshot);
    struct error error;
    bool served = serve(&server, &error);
    if (!served)
        complain("%s", error.message);
    http_stop(server.http);
    live_close(&server.live);
    snapshot_free(&server.snapshot);
    text_free(&server.metrics);
    return served ? STATUS_OK : STATUS_FAILED;
}
