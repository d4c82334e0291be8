/* Makes one host's curves from its aggregator's timelines, before they are thinned. */
#pragma once

#include "analysis/aggregator_state.h"
#include "analysis/channel_curve.h"

/* Empty when zeroed. */
struct curve_builder {
    LIST(struct channel_curve) channels;
    struct bars windows;
    bool out_of_memory;
};

/* Call it with each event, once the aggregator has taken that. */
void curve_builder_take(struct curve_builder *builder, const struct aggregator *aggregator,
                        const struct event *event);
/* Moves them to the summary, whose last host this must be: only it knows which channels count. */
void curve_builder_finish(struct curve_builder *builder, const struct aggregator *aggregator,
                          struct summary *summary);
void curve_builder_free(struct curve_builder *builder);
