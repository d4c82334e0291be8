/* The readings in a log's head, and the statistics that are taken from them. */
#pragma once

#include "base/array.h"
#include "formats/logs/rows.h"

#define MAX_SURVEY_POINTS 4096

struct point {
    int64_t time_ns;
    double power_w, average_w, instant_w, counter_j; /* NaN where there is none */
};

/* Empty when zeroed. */
struct survey {
    LIST(struct point) points;
};

/* Keeps the first MAX_SURVEY_POINTS. False when memory runs out. */
bool survey_add(struct survey *survey, int64_t time_ns, const struct reading *reading);
void survey_free(struct survey *survey);

/* The sharpest power that the point has, or NaN. */
double point_power_w(const struct point *point);

/* The time from the point before to this one. */
static inline double survey_step_s(const struct survey *survey, size_t index)
{
    return (double)(survey->points.items[index].time_ns - survey->points.items[index - 1].time_ns) /
           1e9;
}

/* How a survey was sampled. */
struct pace {
    double step_s;     /* the usual time between readings */
    double max_step_s; /* anything longer is a hole, not slow sampling */
    bool coarse;       /* readings come faster than their timestamps change */
};

struct pace find_pace(const struct survey *survey);
