#include "formats/logs/survey.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_MAX_STEP_S 10.0 /* a busy machine can stall a logger for this long */
#define HOLE_STEPS 5

static double slot_value(const struct reading *reading, unsigned slot)
{
    return reading->present & BIT(slot) ? reading->values[slot] : NAN;
}

bool survey_add(struct survey *survey, int64_t time_ns, const struct reading *reading)
{
    if (survey->count == MAX_SURVEY_POINTS)
        return true;
    struct point point = {time_ns,
                          slot_value(reading, POWER_W),
                          slot_value(reading, AVERAGE_POWER_W),
                          slot_value(reading, INSTANT_POWER_W),
                          slot_value(reading, COUNTER_J),
                          reading_power_w(reading)};
    return LIST_APPEND(survey, point);
}

void survey_free(struct survey *survey)
{
    free(survey->items);
    *survey = (struct survey){0};
}

struct pace find_pace(const struct survey *survey)
{
    double steps_s[MAX_SURVEY_POINTS];
    size_t count = 0;
    double slowest_run_s = 0; /* three long steps together are a slower pace, not three holes */
    for (size_t i = 1; i < survey->count; i++) {
        if (survey_step_s(survey, i) <= 0)
            continue;
        steps_s[count++] = survey_step_s(survey, i);
        if (count >= 3)
            slowest_run_s = fmax(slowest_run_s, fmin(steps_s[count - 1],
                                                     fmin(steps_s[count - 2], steps_s[count - 3])));
    }
    double long_step_s = quantile(steps_s, count, 0.75);
    return (struct pace){
        .step_s = count > 0 ? quantile(steps_s, count, 0.5) : 0,
        .coarse = 3 * (count + 1) < 2 * survey->count,
        .max_step_s = fmax(LEAST_MAX_STEP_S, fmax(HOLE_STEPS * long_step_s, 2 * slowest_run_s)),
    };
}
