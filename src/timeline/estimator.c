#include "timeline/estimator.h"

#include <stdlib.h>

/* The curve begins this long before the first reading, which also speaks for that time. */
#define LEAD_S 0.5

void estimator_init(struct estimator *estimator, const struct channel *channel)
{
    *estimator = (struct estimator){
        .channel = channel,
        .power.timing = channel->power,
        .power.lag_s = channel->power_lag_s,
        .instant.timing = channel->instant,
        .held.time_s = NAN,
        .counter_read_s = NAN,
        .mean_power_w = NAN,
    };
    estimator->row.at[ROW_TIME_S] = -LEAD_S;
    estimator_set_max_step(estimator, channel->max_step_s);
}

void estimator_set_max_step(struct estimator *estimator, double max_step_s)
{
    estimator->power.max_step_s = estimator->instant.max_step_s =
        max_step_s > 0 ? max_step_s : INFINITY;
    estimator->power.lead_s = lesser(estimator->power.max_step_s / 2, LEAD_S);
}

void estimator_free(struct estimator *estimator)
{
    free(estimator->power.readings.items);
    free(estimator->instant.readings.items);
    free(estimator->waiting.items);
    free(estimator->shape.segments.items);
    free(estimator->rows.items);
}

void estimator_copy(struct estimator *copy, const struct estimator *estimator)
{
    struct estimator own = *copy;
    *copy = *estimator;
    copy->power.readings = own.power.readings;
    copy->instant.readings = own.instant.readings;
    copy->waiting = own.waiting;
    copy->shape = own.shape;
    copy->rows = own.rows;
    copy->rows.count = copy->power.readings.count = copy->instant.readings.count =
        copy->waiting.count = 0;
    for (size_t i = 0; i < estimator->power.readings.count; i++)
        copy->out_of_memory |=
            !LIST_APPEND(&copy->power.readings, estimator->power.readings.items[i]);
    for (size_t i = 0; i < estimator->instant.readings.count; i++)
        copy->out_of_memory |=
            !LIST_APPEND(&copy->instant.readings, estimator->instant.readings.items[i]);
    for (size_t i = 0; i < estimator->waiting.count; i++)
        copy->out_of_memory |= !LIST_APPEND(&copy->waiting, estimator->waiting.items[i]);
}
