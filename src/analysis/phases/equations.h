/* Turns a channel's readings into equations for the fit, once the visits around them are known. */
#pragma once

#include "analysis/phases/phases.h"

/* `believed` has BIT(quantity) for those of its readings that can be true. */
void phases_add_sample(struct phases *phases, const struct sample *sample, unsigned believed);
/* Says that there are no more marks before this time. */
void phases_advance(struct phases *phases, int64_t until_ns);
/* Once the phases are closed. */
void phases_use_all_readings(struct phases *phases);
