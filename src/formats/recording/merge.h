/* The recordings of one host's processes as one stream, with each device once. */
#pragma once

#include "base/error.h"
#include "model/event.h"
#include "model/notes.h"

/* The first path gives the command. `notes` are added to the stream. */
bool merge_host(const char *const *paths, size_t count, const struct notes *notes, struct sink sink,
                struct error *error);
