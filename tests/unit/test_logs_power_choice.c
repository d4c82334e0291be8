/* What is inferred about a logged sensor: its columns, its period and its averaging. */
#include "base/clock.h"
#include "formats/logs/nvidia_timing.h"
#include "formats/logs/rows/power_choice.h"
#include "unit/check.h"

#include <math.h>

#define DRAW BIT(POWER_W)
#define AVERAGE BIT(AVERAGE_POWER_W)
#define INSTANT BIT(INSTANT_POWER_W)

/* The mean over the window before time_s of a load that goes from 100 W to 300 W at 2 s. */
static double sensor_w(double time_s, struct timing timing)
{
    double update = floor(time_s / timing.period_s);
    double loaded = (update * timing.period_s - 2) / timing.window_s;
    return 100 + 200 * fmin(fmax(loaded, 0), 1) + fmod(update, 3);
}

/* A card whose power.draw and instant power have these timings, polled every step_s. */
static struct power_choice choose(unsigned slots, const char *name, struct timing draw,
                                  struct timing instant, double step_s)
{
    struct head_readings head = {0};
    for (int row = 0; row < 800; row++) {
        struct log_reading reading = {.present = slots};
        reading.values[POWER_W] = sensor_w(row * step_s, draw) + (draw.window_s == 1 ? 0.5 : 0);
        reading.values[AVERAGE_POWER_W] = sensor_w(row * step_s, (struct timing){0.1, 1}) + 0.5;
        reading.values[INSTANT_POWER_W] = sensor_w(row * step_s, instant);
        assert_true(head_add(&head, s_to_ns(row * step_s), &reading));
    }
    struct notes notes = {0};
    struct power_choice choice =
        choose_power(&head, slots, VENDOR_NVIDIA, name, (struct timing){0}, &notes);
    notes_free(&notes);
    head_free(&head);
    return choice;
}

static const struct timing second = {0.1, 1};
static const struct timing tenth = {0.1, 0.1};

static void the_period_comes_from_the_readings(void **state)
{
    (void)state;
    static const double periods_s[] = {0.02, 0.05, 0.1012, 0.2};
    for (size_t i = 0; i < COUNT_OF(periods_s); i++) {
        struct timing timing = {periods_s[i], 0.01};
        assert_near(choose(DRAW, "", timing, timing, 0.007).usual.period_s, periods_s[i],
                    0.01 * periods_s[i]);
    }
}

static void the_averaging_comes_from_the_name(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double draw_window_s, instant_window_s;
    } cards[] = {
        {"NVIDIA H100 80GB HBM3", 1, 0.025},
        {"NVIDIA GH200 480GB", 1, 0.025},
        {"NVIDIA A100-SXM4-40GB", 0.025, 0.025},
        {"NVIDIA A10G", 1, 0.1},
        {"NVIDIA RTX A1000", 1, 0.1},
        {"NVIDIA L40S", 1, 0.1},
        {"NVIDIA GeForce RTX 3090", 1, 0.1},
        {"NVIDIA RTX 2000 Ada Generation", 1, 0.1},
        {"Quadro RTX 4000", 0.1, 0.1},
        {"Tesla T4", 0.1, 0.1},
        {"Tesla V100-SXM2-32GB", 0.01, 0.01},
    };
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        assert_near(choose(DRAW, cards[i].name, tenth, tenth, 1).usual.window_s,
                    cards[i].draw_window_s, 0);
        assert_near(choose(INSTANT, cards[i].name, tenth, tenth, 1).usual.window_s,
                    cards[i].instant_window_s, 0);
    }
}

static void a_name_and_its_compute_capability_give_the_same_timing(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int capability;
    } cards[] = {{"NVIDIA B200", 100},     {"NVIDIA H100", 90}, {"NVIDIA L40S", 89},
                 {"NVIDIA RTX A1000", 86}, {"NVIDIA A30", 80},  {"Quadro RTX 4000", 75},
                 {"Tesla V100", 70},       {"Tesla P100", 60}};
    for (size_t i = 0; i < COUNT_OF(cards); i++)
        assert_ptr_equal(nvidia_timing_by_name(cards[i].name),
                         nvidia_timing_by_capability(cards[i].capability));
}

static void with_no_name_a_ramp_shows_a_long_average(void **state)
{
    (void)state;
    assert_near(choose(DRAW, "", second, tenth, 0.01).usual.window_s, 1, 0);
    assert_near(choose(DRAW, "", tenth, tenth, 0.01).usual.window_s, 0.1, 0.002);
}

static void a_quick_sensor_may_ramp_too(void **state)
{
    (void)state;
    struct timing smoothed = {0.02, 0.2};
    assert_near(choose(DRAW, "", smoothed, smoothed, 0.007).usual.window_s, 0.2, 0.02);
}

static void with_no_name_a_slow_log_is_not_shifted(void **state)
{
    (void)state;
    struct timing timing = choose(DRAW, "", second, tenth, 1).usual;
    assert_near(timing.period_s + timing.window_s, 0, 0);
}

static void instant_power_is_a_second_reading_only_beside_an_average(void **state)
{
    (void)state;
    struct power_choice choice = choose(DRAW | AVERAGE | INSTANT, "", second, tenth, 0.01);
    assert_int_equal(choice.usual_slot, AVERAGE_POWER_W);
    assert_int_equal(choice.instant_slot, INSTANT_POWER_W);
    assert_near(choice.usual.window_s, 1, 0);
    assert_int_equal(choose(DRAW | AVERAGE, "", tenth, tenth, 0.01).instant_slot, POWER_W);
    assert_int_equal(choose(DRAW | AVERAGE, "", second, tenth, 0.01).instant_slot, NO_SLOT);
    assert_int_equal(choose(DRAW | INSTANT, "", tenth, tenth, 0.01).instant_slot, NO_SLOT);
}

static double max_step_s(const double *times_s, size_t count)
{
    struct head_readings head = {0};
    for (size_t i = 0; i < count; i++)
        assert_true(head_add(&head, s_to_ns(times_s[i]), &(struct log_reading){0}));
    double found_s = find_spacing(&head).max_step_s;
    head_free(&head);
    return found_s;
}

static void a_hole_is_a_gap_but_slower_sampling_is_not(void **state)
{
    (void)state;
    static const double holed_s[] = {0, 1, 2, 3602, 3603, 3604};
    static const double slowed_s[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 72, 132, 192};
    assert_true(max_step_s(holed_s, COUNT_OF(holed_s)) < 3600);
    assert_true(max_step_s(slowed_s, COUNT_OF(slowed_s)) > 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_period_comes_from_the_readings),
        cmocka_unit_test(the_averaging_comes_from_the_name),
        cmocka_unit_test(a_name_and_its_compute_capability_give_the_same_timing),
        cmocka_unit_test(with_no_name_a_ramp_shows_a_long_average),
        cmocka_unit_test(a_quick_sensor_may_ramp_too),
        cmocka_unit_test(with_no_name_a_slow_log_is_not_shifted),
        cmocka_unit_test(instant_power_is_a_second_reading_only_beside_an_average),
        cmocka_unit_test(a_hole_is_a_gap_but_slower_sampling_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
