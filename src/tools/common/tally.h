/* Adds up any number of hosts' streams into one summary, holding one host's aggregator at a time.
 */
#pragma once

#include "formats/logs/windows.h"
#include "tools/common/outputs.h"

struct tally {
    struct summary summary;
    struct outputs *outputs;
    const char *unnamed_host;    /* if set, the name for a host that has none */
    struct window_file *windows; /* if set, laid over every stream; the tally frees it */
    struct aggregator *aggregator;
    struct sink to_aggregator, to_outputs;
    int64_t stop_ns;
    bool makes_rows, out_of_memory;
};

void tally_init(struct tally *tally, struct outputs *outputs);
void tally_free(struct tally *tally);

struct sink tally_sink(struct tally *tally);
/* Adds the host in hand to the summary. More may follow. */
bool tally_finish_host(struct tally *tally, struct error *error);
