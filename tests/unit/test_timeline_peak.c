/* The peak of a device that has only a counter, under a load whose power is known. */
#include "unit/check.h"
#include "unit/simulation.h"

#include "timeline/timeline.h"

#define LOW_W 90
#define HIGH_W 400
#define HIGH_FROM_S 1000
#define ROUNDING_W 0.01

struct counter {
    double period_s, read_interval_s;
};

static const struct counter counters[] = {
    {0.001, 0.005}, {0.001, 0.02}, {0.001, 0.1}, {0.001, 1}, /* RAPL */
    {0.01, 0.01},   {0.01, 0.1},                             /* an Intel GPU */
    {0.1, 0.02},    {0.1, 0.1},    {0.1, 1},                 /* an NVIDIA GPU */
    {1, 1},                                                  /* a log whose counter lags a row */
};

static struct timeline *new_timeline(struct counter counter)
{
    return timeline_new(&(struct channel){
        .quantities = BIT(COUNTER_J), .counter_period_s = counter.period_s, .max_step_s = 3});
}

static void add(struct timeline *timeline, double time_s, double counter_j)
{
    struct sample sample = {.time_ns = simulated_ns(time_s)};
    sample_set(&sample, COUNTER_J, counter_j);
    timeline_add(timeline, &sample);
}

/* The load is high once, for high_s. Reads come late by up to a tenth of their interval. */
static struct timeline *read_burst(struct counter counter, double high_s, uint64_t seed)
{
    struct timeline *timeline = new_timeline(counter);
    double lead_s = (2 + 4 * next_random(&seed)) * high_s;
    for (int i = 0; i * counter.read_interval_s < lead_s + 2 * high_s + 3; i++) {
        double time_s =
            HIGH_FROM_S - lead_s + (i + next_random(&seed) / 10) * counter.read_interval_s;
        double update_s = time_s - fmod(time_s, counter.period_s);
        add(timeline, time_s,
            LOW_W * update_s + (HIGH_W - LOW_W) * fmin(fmax(update_s - HIGH_FROM_S, 0), high_s));
    }
    return timeline;
}

static double peak_w(struct timeline *timeline, double begin_s, double end_s)
{
    struct tally tally = timeline_measure(timeline, simulated_ns(begin_s), simulated_ns(end_s));
    return tally_figures(&tally, timeline_channel(timeline)).peak_power_w;
}

static void expect_peak(struct counter counter, double high_s, double least_share)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct timeline *timeline = read_burst(counter, high_s, seed);
        double found_w = peak_w(timeline, HIGH_FROM_S - high_s, HIGH_FROM_S + 2 * high_s);
        assert_near(found_w, HIGH_W, (1 - least_share) * HIGH_W);
        assert_true(found_w < HIGH_W + ROUNDING_W);
        timeline_free(timeline);
    }
}

static void a_lasting_peak_is_found_and_never_overstated(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        double high_s = fmax(130 * counters[i].period_s, 3 * counters[i].read_interval_s);
        expect_peak(counters[i], fmax(high_s, 0.25), 0.98);
    }
}

static void a_peak_of_ten_updates_is_mostly_found(void **state)
{
    (void)state;
    expect_peak((struct counter){0.1, 0.1}, 1, 0.75);
}

/* One read can hold two updates, so the low load may seem twice what it is. */
static void a_later_window_takes_nothing_from_a_peak(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct timeline *timeline = read_burst((struct counter){0.1, 0.12}, 3, seed);
        assert_near(peak_w(timeline, HIGH_FROM_S + 3.5, HIGH_FROM_S + 8), LOW_W, 0.03 * LOW_W);
        timeline_free(timeline);
    }
}

static void a_burst_briefer_than_a_peak_stays_out_of_the_next_window(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct timeline *timeline = read_burst((struct counter){0.001, 0.01}, 0.03, seed);
        assert_near(peak_w(timeline, HIGH_FROM_S + 0.045, HIGH_FROM_S + 1), LOW_W, 0.15 * LOW_W);
        timeline_free(timeline);
    }
}

static void a_millisecond_between_a_read_and_its_time_makes_no_peak(void **state)
{
    (void)state;
    uint64_t random = 1;
    struct timeline *timeline = new_timeline((struct counter){0, 0.005});
    for (int i = 0; i <= 1000; i++)
        add(timeline, 0.005 * i, LOW_W * (0.005 * i + 0.001 * next_random(&random)));
    assert_near(peak_w(timeline, 0, 5), LOW_W, 0.01 * LOW_W);
    timeline_free(timeline);
}

/* Each run of readings begins just before an update and ends just after one. */
static void readings_on_both_sides_of_a_reset_are_kept_apart(void **state)
{
    (void)state;
    struct timeline *timeline = new_timeline((struct counter){0.1, 0.1});
    for (int i = 0; i < 10; i++) {
        add(timeline, i + 0.099, 1e4 * (10 - i));
        add(timeline, i + 0.301, 1e4 * (10 - i) + 0.3 * HIGH_W);
    }
    struct tally tally = timeline_measure(timeline, simulated_ns(0), simulated_ns(10));
    assert_near(tally.curve[ROW_PEAK], HIGH_W, 0.01 * HIGH_W);
    timeline_free(timeline);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lasting_peak_is_found_and_never_overstated),
        cmocka_unit_test(a_peak_of_ten_updates_is_mostly_found),
        cmocka_unit_test(a_later_window_takes_nothing_from_a_peak),
        cmocka_unit_test(a_burst_briefer_than_a_peak_stays_out_of_the_next_window),
        cmocka_unit_test(a_millisecond_between_a_read_and_its_time_makes_no_peak),
        cmocka_unit_test(readings_on_both_sides_of_a_reset_are_kept_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
