#include "tools/bench/sweep/result.h"

#include <math.h>
#include <stdlib.h>

void sweep_result_free(struct sweep_result *result)
{
    free(result->points);
    notes_free(&result->notes);
}

bool has_recommendation(const struct sweep_result *result)
{
    size_t count = 0;
    for (size_t i = 0; i < result->point_count; i++)
        count += result->points[i].runs > 0;
    return count > 1;
}

double result_limit_w(const struct sweep_result *result, int point)
{
    return point == NO_POINT ? NAN : result->points[point].limit_w;
}

const char *goal_name(enum goal goal)
{
    static const char *const names[GOAL_COUNT] = {"energy", "energy_delay", "within_slowdown"};
    return names[goal];
}
