/* libmicrohttpd. It is loaded on demand, so that only listening needs it, and building does not. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* As in its own header, against which the tests check them. */
enum {
    MHD_NO = 0,
    MHD_YES = 1,
    MHD_USE_POLL_INTERNAL_THREAD = 72,
    MHD_USE_ITC = 1024,
    MHD_OPTION_END = 0,
    MHD_OPTION_CONNECTION_LIMIT = 2,
    MHD_OPTION_CONNECTION_TIMEOUT = 3,
    MHD_OPTION_LISTEN_SOCKET = 12,
    MHD_OPTION_NOTIFY_CONNECTION = 27,
    MHD_CONNECTION_NOTIFY_STARTED = 0,
    MHD_CONNECTION_INFO_CONNECTION_FD = 6,
    MHD_RESPMEM_MUST_COPY = 2,
    MHD_HTTP_OK = 200,
    MHD_HTTP_NOT_FOUND = 404,
    MHD_HTTP_METHOD_NOT_ALLOWED = 405,
    MHD_HTTP_INTERNAL_SERVER_ERROR = 500,
};

struct MHD_Connection;
struct MHD_Daemon;
struct MHD_Response;

union MHD_ConnectionInfo {
    int connect_fd;
};

typedef int request_handler(void *self, struct MHD_Connection *connection, const char *path,
                            const char *method, const char *version, const char *upload,
                            size_t *upload_bytes, void **request);

/* Each is MHD_NAME there. */
struct microhttpd {
    struct MHD_Daemon *(*start_daemon)(unsigned flags, uint16_t port, void *accept_policy,
                                       void *policy_self, request_handler *handler, void *self,
                                       ...);
    void (*stop_daemon)(struct MHD_Daemon *daemon);
    const union MHD_ConnectionInfo *(*get_connection_info)(struct MHD_Connection *connection,
                                                           int what, ...);
    struct MHD_Response *(*create_response_from_buffer)(size_t bytes, void *body, int memory_mode);
    int (*add_response_header)(struct MHD_Response *response, const char *name, const char *value);
    int (*queue_response)(struct MHD_Connection *connection, unsigned status,
                          struct MHD_Response *response);
    void (*destroy_response)(struct MHD_Response *response);
};

/* It can be used once microhttpd_load() has succeeded. */
extern struct microhttpd mhd;

bool microhttpd_load(struct error *error);
