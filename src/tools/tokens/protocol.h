/*
 * Between joules and the program joules-tokens, which alone loads libcurl.
 *
 * `joules-tokens URL` has a socket of packets as its input and output. It sends one byte once it
 * has tried its first reading. When the other side stops writing, it sends a struct token_count.
 * `joules-tokens --check URL` asks nothing, and fails with one line if the URL is malformed,
 * or there is no libcurl.
 */
#pragma once

#include "model/notes.h"
#include "tools/tokens/metrics.h"

#define TOKENS_CHECK_WORD "--check"

/* For the readings at the start, and again at the end. A judgement: an idle server needs ms. */
#define SERVER_PATIENCE_S 2.0

struct token_count {
    double amounts[SERVER_UNIT_COUNT]; /* NaN where unknown */
    enum note_code code;
    char note[1024]; /* empty if there is none */
};
