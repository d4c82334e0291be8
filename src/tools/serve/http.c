#include "tools/serve/http.h"

#include "render/prometheus/prometheus.h"
#include "tools/serve/microhttpd.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define MAX_CLIENTS 128
/* Room for those that are on their way out, within the usual limit of 1,024 descriptors. */
#define MAX_CONNECTIONS 512U
#define SILENCE_S 120U

struct client {
    struct MHD_Connection *connection; /* NULL where free */
    uint64_t turn;                     /* when it came, or was last answered */
};

struct http {
    struct MHD_Daemon *daemon;
    struct metrics_source source;
    struct client clients[MAX_CLIENTS];
    uint64_t turns;
};

static struct client *find_client(struct http *http, const struct MHD_Connection *connection)
{
    for (size_t i = 0; i < MAX_CLIENTS; i++)
        if (http->clients[i].connection == connection)
            return &http->clients[i];
    return NULL;
}

/* Clients that stall could fill any number of places, so the stalest makes way for a new one. */
static struct client *make_room(struct http *http)
{
    struct client *stalest = http->clients;
    for (size_t i = 1; i < MAX_CLIENTS; i++)
        if (http->clients[i].turn < stalest->turn)
            stalest = &http->clients[i];
    const union MHD_ConnectionInfo *info =
        stalest->connection
            ? mhd.get_connection_info(stalest->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            : NULL;
    if (info)
        shutdown(info->connect_fd, SHUT_RDWR);
    return stalest;
}

static void track_client(void *self, struct MHD_Connection *connection, void **context, int change)
{
    (void)context;
    struct http *http = self;
    struct client *client = find_client(http, connection);
    if (change == MHD_CONNECTION_NOTIFY_STARTED)
        *make_room(http) = (struct client){connection, ++http->turns};
    else if (client)
        *client = (struct client){0};
}

static int respond(struct MHD_Connection *connection, unsigned status, const char *body)
{
    struct MHD_Response *response =
        mhd.create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    mhd.add_response_header(response, "Content-Type", PROMETHEUS_CONTENT_TYPE);
    if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
        mhd.add_response_header(response, "Allow", "GET, HEAD");
    int result = mhd.queue_response(connection, status, response);
    mhd.destroy_response(response);
    return result;
}

static int respond_with_metrics(struct http *http, struct MHD_Connection *connection)
{
    struct client *client = find_client(http, connection);
    if (client)
        client->turn = ++http->turns;
    struct text metrics = {0};
    http->source.render(http->source.self, &metrics);
    int result = metrics.failed
                     ? respond(connection, MHD_HTTP_INTERNAL_SERVER_ERROR, "Out of memory.\n")
                     : respond(connection, MHD_HTTP_OK, text_string(&metrics));
    text_free(&metrics);
    return result;
}

static int answer(void *self, struct MHD_Connection *connection, const char *path,
                  const char *method, const char *version, const char *upload, size_t *upload_bytes,
                  void **request)
{
    (void)version;
    (void)upload;
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "Use GET /metrics.\n");
    /* An answer before the whole request has come would close the connection. */
    if (!*request || *upload_bytes > 0) {
        *request = connection;
        *upload_bytes = 0;
        return MHD_YES;
    }
    if (strcmp(path, "/metrics") == 0)
        return respond_with_metrics(self, connection);
    return respond(connection, strcmp(path, "/") == 0 ? MHD_HTTP_OK : MHD_HTTP_NOT_FOUND,
                   "joules serves its metrics at /metrics.\n");
}

struct http *http_start(int listener_fd, struct metrics_source source, struct error *error)
{
    if (!microhttpd_load(error))
        return NULL;
    struct http *http = calloc(1, sizeof *http);
    if (http) {
        http->source = source;
        http->daemon = mhd.start_daemon(
            MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, http,
            MHD_OPTION_LISTEN_SOCKET, listener_fd, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
            MHD_OPTION_CONNECTION_TIMEOUT, SILENCE_S, MHD_OPTION_NOTIFY_CONNECTION, track_client,
            http, MHD_OPTION_END);
    }
    if (http && http->daemon)
        return http;
    fail(error, "cannot start the web server: %s", strerror(errno));
    free(http);
    return NULL;
}

void http_stop(struct http *http)
{
    if (http)
        mhd.stop_daemon(http->daemon);
    free(http);
}
