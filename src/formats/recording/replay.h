/* Recordings, as event streams. */
#pragma once

#include "base/error.h"
#include "model/event.h"

#include <stddef.h>

/*
 * Emits one stream per host. The files of a host's ranks are merged, with each device once.
 * Damaged files and missing ranks become notes. Files of different jobs are an error.
 */
bool replay_recordings(const char *const *paths, size_t count, struct sink sink,
                       struct error *error);
