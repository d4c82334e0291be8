/* The `joules run`'s end of the relay. One thread at a time. */
#pragma once

#include "model/event.h"
#include "monitor/channel_table.h"

struct relay_server;

/* Marks go to `sink`, with their channels matched by uid to the table's. NULL on failure. */
struct relay_server *relay_server_open(uint64_t run_id, const struct channel_table *table,
                                       struct sink sink);
void relay_server_set_channels(struct relay_server *server, const struct channel_table *table);
/* Readable whenever relay_server_serve() has something to do. */
int relay_server_fd(const struct relay_server *server);
/* Does not block. Returns whether any descendant has ever connected. */
bool relay_server_serve(struct relay_server *server);
bool relay_server_had_ranges(const struct relay_server *server);
void relay_server_close(struct relay_server *server);
