/* The lines of a recording as events. */
#pragma once

#include "formats/recording/parser_state.h"

enum parsed {
    PARSED_EVENT,
    PARSED_NOTHING, /* a sound line that is no event */
    PARSED_DAMAGE,
};

/*
 * Parses one line, without its newline, in place. It skips what a later release may have added. A
 * channel of a kind that it does not know keeps its number, and has KIND_COUNT.
 */
enum parsed record_parse(struct record_parser *parser, char *line, struct event *event);
void record_parser_free(struct record_parser *parser);
