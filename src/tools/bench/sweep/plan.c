#include "tools/bench/sweep/plan.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

static bool add_limit(struct limit_list *list, double limit_w, struct error *expected)
{
    limit_w = round(limit_w * 1000) / 1000;
    if (limit_w < 1 || limit_w > MAX_LIMIT_W)
        return fail(expected, "limits from 1 to %d W", MAX_LIMIT_W);
    size_t at = 0;
    while (at < list->count && list->watts[at] < limit_w)
        at++;
    if (at < list->count && list->watts[at] == limit_w)
        return true;
    if (list->count == MAX_LIMITS)
        return fail(expected, "at most %d limits", MAX_LIMITS);
    memmove(&list->watts[at + 1], &list->watts[at], (list->count++ - at) * sizeof limit_w);
    list->watts[at] = limit_w;
    return true;
}

static bool skip(const char **cursor, char wanted)
{
    bool found = **cursor == wanted;
    *cursor += found;
    return found;
}

static bool scan_watts(const char **cursor, double *watts)
{
    *cursor += strspn(*cursor, " ");
    bool found = scan_decimal(cursor, watts);
    *cursor += strspn(*cursor, " Ww");
    return found;
}

static bool malformed(struct error *expected)
{
    return fail(expected, "watts, as 150,200,250 or as FIRST:LAST:STEP");
}

static bool add_item(const char **cursor, struct limit_list *list, struct error *expected)
{
    double first_w;
    double last_w;
    double step_w;
    if (!scan_watts(cursor, &first_w))
        return malformed(expected);
    if (!skip(cursor, ':'))
        return add_limit(list, first_w, expected);
    if (!scan_watts(cursor, &last_w) || !skip(cursor, ':') || !scan_watts(cursor, &step_w) ||
        step_w <= 0)
        return malformed(expected);
    double steps = floor(fabs(last_w - first_w) / step_w + 1e-9);
    if (steps >= MAX_LIMITS)
        return fail(expected, "at most %d limits", MAX_LIMITS);
    for (int i = 0; i <= (int)steps; i++)
        if (!add_limit(list, first_w + i * copysign(step_w, last_w - first_w), expected))
            return false;
    return true;
}

bool limit_list_parse(const char *string, struct limit_list *list, struct error *expected)
{
    list->count = 0;
    do {
        if (!add_item(&string, list, expected))
            return false;
    } while (skip(&string, ','));
    return !*string || malformed(expected);
}

size_t plan_point_count(const struct plan *plan)
{
    return plan->limits.count > 0 ? plan->limits.count : 1;
}

size_t plan_run_count(const struct plan *plan)
{
    return plan_point_count(plan) * (size_t)plan->rounds;
}

double plan_limit_w(const struct plan *plan, size_t point)
{
    return plan->limits.count > 0 ? plan->limits.watts[point] : NAN;
}

struct setting plan_setting(const struct plan *plan, size_t point)
{
    struct setting setting = empty_setting();
    setting.power_limit_w = plan_limit_w(plan, point);
    return setting;
}

/* The point with the largest sum of places goes first. Among equals, the highest limit does. */
static void order_by_place_sums(struct running_order *order, size_t count)
{
    for (size_t point = 0; point < count; point++) {
        size_t place = point;
        for (; place > 0 && order->place_sums[order->points[place - 1]] <= order->place_sums[point];
             place--)
            order->points[place] = order->points[place - 1];
        order->points[place] = point;
    }
}

void plan_next_round(const struct plan *plan, struct running_order *order)
{
    size_t count = plan_point_count(plan);
    /*
     * A round and its reverse give every point the same sum of places. With an odd number, the
     * first three do so together: the second is the first with its points shifted by half.
     */
    if (plan->rounds % 2 == 1 && order->rounds_done == 1) {
        for (size_t place = 0; place < count; place++)
            order->points[place] = (order->points[place] + count / 2) % count;
    } else {
        order_by_place_sums(order, count);
    }
    for (size_t place = 0; place < count; place++)
        order->place_sums[order->points[place]] += place;
    order->rounds_done++;
}
