/* Parses the lines that rest on those before them: readings, and their clocks and checksums. */
#pragma once

#include "formats/recording/parser_state.h"

/* False for damage. The last two take what follows their keyword. */
bool parse_sample_line(struct record_parser *parser, const char *cursor, struct event *event);
bool parse_clock_line(struct record_parser *parser, char *cursor);
bool parse_check_line(struct record_parser *parser, char *cursor);
