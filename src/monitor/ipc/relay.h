/*
 * Carries windows from a process to the `joules run` above it, over a socket with no file name.
 * A monitor sends a recording that holds only its channels and marks. `joules mark` sends one
 * line, "mark begin|end NAME TIME WORK...", and gets one byte back.
 */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "monitor/channel_table.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#define RELAY_ACCEPTED 'y'
#define RELAY_UNKNOWN_WINDOW 'n'

/* Returns the address's length. */
socklen_t relay_address(uint64_t run_id, struct sockaddr_un *address);

/* The descendant's end. */
struct relay;

/* NULL if the run cannot be reached. */
struct relay *relay_connect(uint64_t run_id);
/* Takes the origin, channels and marks. A STOP promises that no mark is being held back. */
struct sink relay_sink(struct relay *relay);
/* Sends what the run will take before the deadline. False once the run is gone or far behind. */
bool relay_send(struct relay *relay, int64_t deadline_ns);
/* Sends the rest, for as long as the run keeps taking some of it within the patience. */
void relay_finish(struct relay *relay, int64_t patience_ns);
void relay_close(struct relay *relay);

/* The run's end. One thread at a time. */
struct relay_host;

/* Marks go to `sink`, with their channels matched by uid to the table's. NULL on failure. */
struct relay_host *relay_host_open(uint64_t run_id, const struct channel_table *table,
                                   struct sink sink);
void relay_host_set_channels(struct relay_host *host, const struct channel_table *table);
/* Readable whenever relay_host_serve() has something to do. */
int relay_host_fd(const struct relay_host *host);
/* Does not block. Returns whether any descendant has ever connected. */
bool relay_host_serve(struct relay_host *host);
void relay_host_close(struct relay_host *host);
