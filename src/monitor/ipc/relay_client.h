/* A descendant's end of the relay. */
#pragma once

#include "base/error.h"
#include "model/event.h"

struct relay_client;

/* NULL if the run cannot be reached. */
struct relay_client *relay_connect(uint64_t run_id);
/*
 * Takes the origin, channels, marks, and notes on ranges and lost windows. A STOP promises that no
 * mark is being held back, until a START. One at time 0 promises only that, and leaves open windows
 * open.
 */
struct sink relay_sink(struct relay_client *relay);
/* Sends what the run will take before the deadline. False once the run is gone or far behind. */
bool relay_send(struct relay_client *relay, int64_t deadline_ns);
bool relay_has_unsent(const struct relay_client *relay);
/* Sends the rest, for as long as the run keeps taking some of it within the patience. */
void relay_finish(struct relay_client *relay, int64_t patience_ns);
void relay_close(struct relay_client *relay);

/* For `joules mark`: tells the `joules run` above this process that a window begins or ends. */
bool mark_in_run(enum mark_type type, const char *name, const struct work_counts *work,
                 const struct tags *tags, struct error *error);
