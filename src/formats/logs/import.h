/* Other tools' logs, as event streams. */
#pragma once

#include "base/error.h"
#include "formats/logs/dates.h"
#include "model/event.h"

/* Zero means "work it out from the log". */
struct import_options {
    const char *columns;  /* names the columns of a log with no header */
    double log_step_s;    /* the step of a log with no timestamps */
    struct timing timing; /* of the logged power that is used */
    int gpu_count;        /* how many GPUs take turns in a log that does not name them */
    enum date_order date_order;
    char decimal_mark;
};

/*
 * Reads the log on `fd`, which may be a pipe, and emits a whole stream for each host. `name` is for
 * messages. On failure, whatever was emitted is to be thrown away.
 */
bool import_log(int fd, const char *name, const struct import_options *options, struct sink sink,
                struct error *error);
