/* What an inference server's /metrics page says of its work. */
#pragma once

#include <stdbool.h>

enum server_metric {
    SERVER_OUTPUT_TOKENS,
    SERVER_PROMPT_TOKENS,
    SERVER_REQUESTS,
    SERVER_STEP_TOKENS, /* moves at every step, beside counters and a gauge that lag */
    SERVER_RUNNING,
    SERVER_METRIC_COUNT
};

/* The first metrics are the units of work. */
#define SERVER_UNIT_COUNT (SERVER_REQUESTS + 1)

/* Each of these changes only when the server starts again. */
enum server_start {
    START_OF_PROCESS,
    START_OF_COUNTER,
    START_IN_HEADER,
    SERVER_START_COUNT
};

/* A number that the server did not give is NaN. */
struct server_reading {
    double values[SERVER_METRIC_COUNT];   /* summed over labels */
    double rounding[SERVER_METRIC_COUNT]; /* the most by which printing changed each */
    double starts[SERVER_START_COUNT];
    bool omits_abandoned; /* it never counts the tokens of a request whose client left */
};

/*
 * Reads Prometheus's text format. False if the page is something else, or one of its counts is no
 * count. A page without the counters is good: some servers list them only after a first request.
 */
bool server_metrics_parse(const char *page, struct server_reading *reading);
