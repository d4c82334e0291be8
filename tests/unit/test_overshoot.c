#include "unit/check.h"

#include "analysis/overshoot.h"

#include <math.h>

#define COUNT 6

static void check_spread(const double read_w[COUNT], const double curve_w[COUNT],
                         const double expected_w[COUNT])
{
    struct held_power items[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        items[i] = (struct held_power){0.1, curve_w[i], read_w[i]};
    spread_overshoot(items, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        assert_near(items[i].power_w, expected_w[i], 1e-9);
}

#define WATTS(...) ((const double[COUNT]){__VA_ARGS__})

static void a_load_that_used_more_ends_later(void **state)
{
    (void)state;
    check_spread(WATTS(400, 400, 400, 100, 100, 100), WATTS(400, 400, 600, 300, 100, 100),
                 WATTS(400, 400, 400, 400, 200, 100));
}

static void a_load_that_used_less_ends_sooner(void **state)
{
    (void)state;
    check_spread(WATTS(400, 400, 400, 100, 100, 100), WATTS(400, 400, 300, 0, 100, 100),
                 WATTS(400, 400, 200, 100, 100, 100));
}

static void what_the_range_cannot_hold_is_spread_evenly(void **state)
{
    (void)state;
    check_spread(WATTS(100, 100, 100, 100, 100, 100), WATTS(260, 100, 100, 100, 100, 0),
                 WATTS(110, 110, 110, 110, 110, 110));
}

static void what_only_the_counter_saw_is_left_alone(void **state)
{
    (void)state;
    check_spread(WATTS(400, NAN, 100, 100, NAN, 100), WATTS(500, 200, 100, 100, 900, 100),
                 WATTS(400, 200, 200, 100, 900, 100));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_load_that_used_more_ends_later),
        cmocka_unit_test(a_load_that_used_less_ends_sooner),
        cmocka_unit_test(what_the_range_cannot_hold_is_spread_evenly),
        cmocka_unit_test(what_only_the_counter_saw_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
