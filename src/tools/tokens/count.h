/* From a server's readings to the work that it did, and how far to trust that. */
#pragma once

#include "tools/tokens/protocol.h"

#define METRICS_REMEDY                                                                             \
    "Give the whole URL, which usually ends in /metrics, and start llama.cpp with --metrics or "   \
    "SGLang with --enable-metrics"

/* Requests whose tokens lie partly outside the run, or were not counted. */
struct stray_requests {
    bool at_start, at_end, abandoned;
};

/* These compare a reading with an earlier one. */
bool server_restarted(const struct server_reading *earlier, const struct server_reading *later);
bool server_counted_more(const struct server_reading *earlier, const struct server_reading *later);
bool server_is_busy(const struct server_reading *earlier, const struct server_reading *later);
bool server_lost_requests(const struct server_reading *earlier, const struct server_reading *later);

struct token_count count_between(const struct server_reading *first,
                                 const struct server_reading *last, struct stray_requests strays);
/* No amounts, and a note that says why. */
struct token_count count_unknown(enum note_code code, const char *format, ...) PRINTF_LIKE(2);
