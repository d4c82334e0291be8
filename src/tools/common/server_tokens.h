/* The work of an inference server, from its /metrics, as a window named "serving". */
#pragma once

#include "base/option.h"
#include "monitor/monitor.h"

#include <sys/types.h>

/* Zeroed at first, and again after each measurement but for `url`. With no URL, no call does
 * anything. */
struct server_tokens {
    const char *url;

    pid_t pid; /* of joules-tokens, or 0 */
    int socket;
    struct error failure; /* why there is no such process */
};

/* --tokens-from, into a struct server_tokens. */
extern const struct option_spec server_options[];

/* Before anything is measured. It fails if the URL is malformed, or this joules cannot ask any
 * server. */
bool server_tokens_check(const struct server_tokens *tokens, struct error *error);
/* Just before monitor_start(): reads the counters, or gives up within seconds. */
void server_tokens_prepare(struct server_tokens *tokens);
/* Just after monitor_start(). */
void server_tokens_begin(struct server_tokens *tokens, struct monitor *monitor);
/* After monitor_end(): reads them again, ends the window and adds any notes. */
void server_tokens_end(struct server_tokens *tokens, struct monitor *monitor);
