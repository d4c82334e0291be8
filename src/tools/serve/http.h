/* The web server: one thread that never waits for a client. */
#pragma once

#include "base/text.h"

struct http;

/* Called on the server's thread, for each scrape. */
struct metrics_source {
    void (*render)(void *self, struct text *out);
    void *self;
};

/* Takes over the listening socket. NULL on failure. */
struct http *http_start(int listener_fd, struct metrics_source source, struct error *error);
/* NULL is harmless. */
void http_stop(struct http *http);
