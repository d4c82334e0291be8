/* Recordings or logs, whichever the inputs are, as event streams. */
#pragma once

#include "formats/inputs.h"
#include "formats/read_options.h"

/* Hears of each sample that is read, in every pass. `fd` is the log's, or -1 for recordings. */
struct read_progress {
    void (*tick)(void *self, int fd);
    void *self;
};

/*
 * Emits a stream per host, and the notes on the inputs. `progress` may be zeroed. On failure,
 * whatever was emitted is to be thrown away.
 */
bool read_inputs(struct inputs *inputs, const struct read_options *options, struct sink sink,
                 struct read_progress progress, struct error *error);
