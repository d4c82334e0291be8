#include "tools/tokens/count.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#define MAX_ROUNDING 0.01 /* of a count. A judgement: about a good sensor's calibration */

/* A counter that is not listed has yet to count. */
static double rise(const struct server_reading *earlier, const struct server_reading *later,
                   int metric)
{
    return fmax(later->values[metric], 0) - fmax(earlier->values[metric], 0);
}

bool server_restarted(const struct server_reading *earlier, const struct server_reading *later)
{
    for (int i = 0; i < SERVER_START_COUNT; i++)
        if (islessgreater(earlier->starts[i], later->starts[i]))
            return true;
    for (int i = 0; i < SERVER_UNIT_COUNT; i++)
        if (rise(earlier, later, i) < 0)
            return true;
    return false;
}

bool server_counted_more(const struct server_reading *earlier, const struct server_reading *later)
{
    for (int i = 0; i < SERVER_UNIT_COUNT; i++)
        if (rise(earlier, later, i) > 0)
            return true;
    return false;
}

/* An idle SGLang updates its gauge only every 30 s, so its steps decide where it counts them. */
bool server_is_busy(const struct server_reading *earlier, const struct server_reading *later)
{
    if (!isnan(later->values[SERVER_STEP_TOKENS]))
        return rise(earlier, later, SERVER_STEP_TOKENS) > 0;
    return later->values[SERVER_RUNNING] > 0;
}

bool server_lost_requests(const struct server_reading *earlier, const struct server_reading *later)
{
    return later->omits_abandoned && rise(earlier, later, SERVER_RUNNING) < 0 &&
           rise(earlier, later, SERVER_OUTPUT_TOKENS) == 0 &&
           later->rounding[SERVER_OUTPUT_TOKENS] == 0;
}

struct token_count count_unknown(enum note_code code, const char *format, ...)
{
    struct token_count count = {.amounts = {NAN, NAN, NAN}, .code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(count.note, sizeof count.note, format, arguments);
    va_end(arguments);
    return count;
}

static void add_doubt(struct text *note, bool applies, const char *sentences)
{
    if (applies)
        text_printf(note, "%s%s", note->length > 0 ? " " : "", sentences);
}

struct token_count count_between(const struct server_reading *first,
                                 const struct server_reading *last, struct stray_requests strays)
{
    if (isnan(last->values[SERVER_OUTPUT_TOKENS]))
        return count_unknown(NOTE_TOKENS_UNKNOWN,
                             "The tokens are unknown: the server lists no token counter of vLLM, "
                             "SGLang, TGI or llama.cpp. " METRICS_REMEDY
                             ". SGLang and TGI list theirs only once a request has ended.");
    struct token_count count = {.code = NOTE_TOKENS_UNCERTAIN};
    bool is_coarse = false;
    for (int i = 0; i < SERVER_UNIT_COUNT; i++) {
        count.amounts[i] = isnan(last->values[i]) ? NAN : rise(first, last, i);
        is_coarse |= first->rounding[i] + last->rounding[i] > MAX_ROUNDING * count.amounts[i];
    }
    struct text note = {0};
    add_doubt(&note, strays.at_start,
              "The server had requests running at the start, so the count may hold tokens from "
              "before it. Start once the server is idle.");
    add_doubt(&note, strays.at_end,
              "The server still had requests running at the end, so the count may lack their "
              "tokens. Have the command wait for its replies, and keep other clients away.");
    add_doubt(&note, strays.abandoned,
              "The last requests ended with no output counted, as when their client leaves, so "
              "the count may be too low. Have the command wait for its replies.");
    add_doubt(&note, is_coarse,
              "The server rounds its large counters, so the count may be off by over 1%. Measure "
              "more requests, or restart the server first.");
    add_doubt(
        &note, note.length == 0 && count.amounts[SERVER_OUTPUT_TOKENS] == 0,
        "The server counted no output tokens. Check that the command sends its requests to the "
        "server that --tokens-from names, and waits for their replies.");
    COPY_STRING(count.note, text_string(&note));
    text_free(&note);
    return count;
}
