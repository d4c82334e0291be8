/* The readings in a log's head, and the statistics that are taken from them. */
#pragma once

#include "base/clock.h"
#include "formats/logs/rows.h"

#define MAX_SURVEY_POINTS 4096

struct point {
    int64_t time_ns;
    double power_w, average_w, instant_w, counter_j; /* NaN where there is none */
    double best_w;                                   /* the least smoothed of the three powers */
};

/* A list, empty when zeroed. */
struct survey {
    struct point *items;
    size_t count, capacity;
};

/* Keeps the first MAX_SURVEY_POINTS. False when memory runs out. */
bool survey_add(struct survey *survey, int64_t time_ns, const struct reading *reading);
void survey_free(struct survey *survey);

/* The time from the point before to this one. */
static inline double survey_step_s(const struct survey *survey, size_t index)
{
    return ns_to_s(survey->items[index].time_ns - survey->items[index - 1].time_ns);
}

/* How a survey was sampled. */
struct pace {
    double step_s;     /* the usual time between readings */
    double max_step_s; /* anything longer is a hole, not slow sampling */
    bool coarse;       /* readings come faster than their timestamps change */
};

struct pace find_pace(const struct survey *survey);
