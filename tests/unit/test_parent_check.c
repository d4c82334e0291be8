#include "analysis/parent_check.h"
#include "unit/check.h"

/* A node's meter around a GPU that used exactly 1,000 J. */
static bool reads_low(double meter_j, double coverage)
{
    const struct channel meter = {.uid = "meter", .kind = KIND_NODE};
    const struct channel gpu = {.uid = "gpu", .parent_uid = "meter", .kind = KIND_GPU};
    struct channel_tree tree = {.count = 2, .channels = {&meter, &gpu}};
    const struct figures figures[] = {{.energy_j = meter_j, .coverage = coverage},
                                      {.energy_j = 1000, .coverage = 1}};
    channel_tree_link(&tree);
    struct channel_set low = parents_below_children(&tree, figures);
    return channel_set_has(&low, 0);
}

static void a_shortfall_within_two_calibrations_is_no_fault(void **state)
{
    (void)state;
    assert_false(reads_low(910, 1));
    assert_true(reads_low(890, 1));
}

static void a_meter_that_may_have_missed_the_load_is_not_judged(void **state)
{
    (void)state;
    assert_false(reads_low(400, 0.89));
    assert_true(reads_low(400, 0.91));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shortfall_within_two_calibrations_is_no_fault),
        cmocka_unit_test(a_meter_that_may_have_missed_the_load_is_not_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
