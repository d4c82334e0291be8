/* What the parser of recordings keeps from line to line. */
#pragma once

#include "base/text.h"
#include "formats/recording/format.h"

/* Zeroed at first. An event points into the parser and into its line. */
struct record_parser {
    int64_t version; /* 0 before the first line */
    int channel_count;
    struct channel_set with_unknown_quantities;
    bool has_origin;
    bool has_clock; /* false after damage, until the time is next given in full */
    struct sample_context context;
    uint32_t checksum; /* since the last `check` line */
    struct origin origin;
    LIST(char *) command;
    struct tags labels;
    struct channel channel;
    struct sample sample;
    struct use use;
    struct work_counts work;
    struct trial trial;
    struct tuning tuning;
    struct mark mark;
    struct mark detail;      /* for the next mark: the thread, parent and tags */
    struct tags tags;        /* of that */
    struct text detail_line; /* holds their strings */
    bool skipped_unknown;    /* in the last line: all of it, or a value */
    bool failed_check;       /* the last line is a `check` that the readings do not match */
};
