/* What the user can say about a log that does not say it itself. */
#pragma once

#include "formats/logs/cells/dates.h"
#include "model/channel.h"

/* Zero means "work it out from the log". */
struct import_options {
    const char *columns;  /* names the columns of a log with no header */
    double log_step_s;    /* the step of a log with no timestamps */
    struct timing timing; /* of the logged power that is used */
    int gpu_count;        /* how many GPUs take turns in a log that does not name them */
    enum date_order date_order;
    char decimal_mark;
    const char *encoding; /* as iconv names it, where there is no byte order mark; NULL for UTF-8 */
};
