/* Readings that no schedule of joules makes, as logs and odd drivers give them. */
#include "unit/check.h"
#include "unit/simulation.h"

#include "timeline/timeline.h"

static const struct channel a100 = {.quantities = BIT(POWER_W) | BIT(COUNTER_J),
                                    .power = {0.1, 0.025},
                                    .counter_period_s = 0.1,
                                    .max_step_s = 1.5};

/* A value of NaN is not read. */
static void add(struct timeline *timeline, double time_s, double power_w, double instant_w,
                double counter_j)
{
    struct sample sample = {.time_ns = simulated_ns(time_s)};
    const double values[] = {
        [POWER_W] = power_w, [INSTANT_POWER_W] = instant_w, [COUNTER_J] = counter_j};
    for (enum quantity quantity = POWER_W; quantity <= COUNTER_J; quantity++)
        if (!isnan(values[quantity]))
            sample_set(&sample, quantity, values[quantity]);
    timeline_add(timeline, &sample);
}

static struct figures measure(struct timeline *timeline, double begin_s, double end_s)
{
    struct tally tally = timeline_measure(timeline, simulated_ns(begin_s), simulated_ns(end_s));
    return tally_figures(&tally, timeline_channel(timeline));
}

static void a_polled_counter_that_freezes_is_stuck(void **state)
{
    (void)state;
    struct timeline *timeline = timeline_new(&a100);
    for (int i = 0; i <= 500; i++)
        add(timeline, 0.02 * i, 200, NAN, 20 * floor(fmin(i, 250) / 5));
    assert_true(timeline_counter_is_useless(timeline));
    assert_near(measure(timeline, 0, 10).energy_j, 2000, 40);
    assert_near(timeline_findings(timeline)->rejected_s[COUNTER_STUCK], 4.5, 0.6);
    timeline_free(timeline);
}

/* Each read costs it 10 ms, and no update comes between the last two. */
static void a_lossy_counter_that_falls_a_little_was_not_reset(void **state)
{
    (void)state;
    struct channel read_at_edges = a100;
    read_at_edges.max_step_s = 0;
    struct timeline *timeline = timeline_new(&read_at_edges);
    add(timeline, 0, 200, NAN, 0);
    add(timeline, 1, 200, NAN, 198);
    add(timeline, 1.01, 200, NAN, 196);
    assert_near(timeline_findings(timeline)->rejected_s[COUNTER_JUMPED], 0, 0);
    timeline_free(timeline);
}

static void a_counter_slower_than_stated_is_spread_evenly(void **state)
{
    (void)state;
    struct timeline *timeline = timeline_new(&(struct channel){
        .quantities = BIT(COUNTER_J), .counter_period_s = 0.001, .max_step_s = 1.5});
    for (int i = 0; i <= 50; i++)
        add(timeline, 0.1 * i, NAN, NAN, 50 * floor(i / 5.0));
    assert_near(measure(timeline, 2.05, 2.25).mean_power_w, 100, 1e-3);
    /* The next reading is not due yet, so its last power holds. */
    assert_near(measure(timeline, 5, 5.05).mean_power_w, 100, 1e-3);
    timeline_free(timeline);
}

static void a_counter_that_may_have_wrapped_twice_leaves_a_gap(void **state)
{
    (void)state;
    struct timeline *timeline = timeline_new(&(struct channel){
        .quantities = BIT(COUNTER_J), .counter_range_j = 1000, .max_step_s = 1.5});
    const double times_s[] = {0, 1, 2, 27, 28};
    for (size_t i = 0; i < COUNT_OF(times_s); i++)
        add(timeline, times_s[i], NAN, NAN, fmod(100 * times_s[i], 1000));
    assert_near(measure(timeline, 0, 28).energy_j, 300, 1e-3);
    assert_near(measure(timeline, 0, 28).coverage, 3.0 / 28, 1e-6);
    timeline_free(timeline);
}

static void instant_power_is_not_held_once_its_reads_stop(void **state)
{
    (void)state;
    struct timeline *timeline =
        timeline_new(&(struct channel){.quantities = BIT(POWER_W) | BIT(INSTANT_POWER_W),
                                       .power = {0.1, 0.1},
                                       .instant = {0.1, 0.1},
                                       .max_step_s = 1.5});
    for (int i = 0; i <= 30; i++)
        add(timeline, 0.1 * i, i <= 20 ? 100 : 400, i <= 20 ? 100 : NAN, NAN);
    assert_near(measure(timeline, 2.5, 3).mean_power_w, 400, 1e-3);
    timeline_free(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_polled_counter_that_freezes_is_stuck),
        cmocka_unit_test(a_lossy_counter_that_falls_a_little_was_not_reset),
        cmocka_unit_test(a_counter_slower_than_stated_is_spread_evenly),
        cmocka_unit_test(a_counter_that_may_have_wrapped_twice_leaves_a_gap),
        cmocka_unit_test(instant_power_is_not_held_once_its_reads_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
