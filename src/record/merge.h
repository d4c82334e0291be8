/* The recordings of one host's processes as one stream, with each device once. */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "model/notes.h"

/* The first path gives the command. `notes` are added to the stream. */
bool merge_host(const char *const *paths, size_t count, const struct notes *notes, struct sink sink,
                struct error *error);

/* Translates a set of one file's channels by a map to the stream's, in which -1 drops one. */
struct channel_set channel_set_map(const struct channel_set *set, const int *map, int count);
