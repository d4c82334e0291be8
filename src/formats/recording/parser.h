/* The lines of a recording as events. */
#pragma once

#include "base/array.h"
#include "formats/recording/format.h"

/* Zeroed at first. An event points into the parser and into its line. */
struct record_parser {
    int64_t version; /* 0 before the first line */
    int channel_count;
    bool has_origin;
    bool has_clock; /* false after damage, until the time is next given in full */
    struct sample_context context;
    struct origin origin;
    LIST(char *) command;
    struct channel channel;
    struct sample sample;
    struct mark mark;
};

enum parsed {
    PARSED_EVENT,
    PARSED_NOTHING, /* a sound line that is no event */
    PARSED_DAMAGE,
};

/* Parses one line, without its newline, in place. */
enum parsed record_parse(struct record_parser *parser, char *line, struct event *event);
void record_parser_free(struct record_parser *parser);
