/* When status and use are read, on a driven clock. */
#include "unit/check.h"

#include "base/array.h"
#include "base/clock.h"
#include "monitor/sampling/schedule.h"

#include <math.h>

#define RUN_S 600

/* The share of reads of status that find a square wave high. */
static double share_seen_busy(double interval_s, double period_s, double phase, int *read_count)
{
    const struct channel channel = {.quantities = BIT(POWER_W) | BIT(UTILISATION_PERCENT)};
    struct schedule schedule = schedule_new(NS_PER_S, 0);
    int busy_count = *read_count = 0;
    for (int64_t now_ns = NS_PER_S; now_ns < RUN_S * NS_PER_S; now_ns = schedule.next_tick_ns) {
        struct demand demand = {.interval_ns = s_to_ns(interval_s)};
        if (!(schedule_take(&schedule, &channel, demand, now_ns) & BIT(UTILISATION_PERCENT)))
            continue;
        ++*read_count;
        busy_count += fmod(ns_to_s(now_ns) / period_s + phase, 1) < 0.5;
    }
    return (double)busy_count / *read_count;
}

static void a_periodic_load_is_seen_in_all_its_phases(void **state)
{
    (void)state;
    static const double intervals_s[] = {0.02, 0.1, 0.25, 1, 2};
    static const double periods_s[] = {0.6, 0.618034, 0.763932, 1, 1.381966, 2, 4};
    for (size_t i = 0; i < COUNT_OF(intervals_s); i++) {
        for (size_t j = 0; j < COUNT_OF(periods_s) * 4; j++) {
            int read_count;
            double phase = 0.01 + (double)(j % 4) / 4;
            assert_near(share_seen_busy(intervals_s[i], periods_s[j / 4], phase, &read_count), 0.5,
                        0.1);
            assert_near(read_count * fmax(intervals_s[i], 1), RUN_S, 0.05 * RUN_S);
        }
    }
}

static void two_readings_come_to_share_their_wake_ups(void **state)
{
    (void)state;
    for (int64_t offset_ms = 0; offset_ms < 1000; offset_ms += 50) {
        int64_t due_ns[] = {0, offset_ms * NS_PER_MS};
        int wake_count = 0;
        for (int64_t now_ns = 0; now_ns < RUN_S * NS_PER_S; wake_count++) {
            now_ns = schedule_shared_wake_ns(due_ns[0], due_ns[1], NS_PER_S);
            for (size_t i = 0; i < COUNT_OF(due_ns); i++) {
                assert_true(now_ns - due_ns[i] <= NS_PER_S / 2);
                due_ns[i] = now_ns >= due_ns[i] ? now_ns + NS_PER_S : due_ns[i];
            }
        }
        assert_in_range(wake_count, RUN_S, RUN_S + 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_periodic_load_is_seen_in_all_its_phases),
        cmocka_unit_test(two_readings_come_to_share_their_wake_ups),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
