#include "analysis/analysis.h"
#include "base/clock.h"
#include "base/text.h"
#include "unit/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define RUN_S 100
#define IDLE BIT(THROTTLE_GPU_IDLE)
#define CAP BIT(THROTTLE_SW_POWER_CAP)
#define HOT BIT(THROTTLE_SW_THERMAL_SLOWDOWN)
#define CRITICAL (BIT(THROTTLE_HW_SLOWDOWN) | BIT(THROTTLE_HW_THERMAL_SLOWDOWN))

/* Reasons that one GPU gives from one whole second until another. */
struct spell {
    int gpu, from_s, until_s;
    double reasons;
};

static double reasons_at(const struct spell *spells, int gpu, int second)
{
    double reasons = 0;
    for (; spells->until_s; spells++)
        if (spells->gpu == gpu && spells->from_s <= second && second < spells->until_s)
            reasons += spells->reasons;
    return reasons;
}

static void summarise(const struct spell *spells, struct summary *summary)
{
    struct analysis *analysis = analysis_new(&(struct analysis_options){0});
    struct sink sink = analysis_sink(analysis);
    emit_origin(sink, &(struct origin){.host = "node1"});
    for (int gpu = 0; gpu < 4; gpu++) {
        struct channel channel = {.quantities = BIT(POWER_W) | BIT(THROTTLE_BITS),
                                  .throttle_reasons = ALL_THROTTLE_REASONS};
        snprintf(channel.id, sizeof channel.id, "nvidia:%d", gpu);
        COPY_STRING(channel.uid, channel.id);
        emit_channel(sink, gpu, &channel);
    }
    emit_start(sink, 0);
    for (int second = -1; second <= RUN_S; second++) {
        for (int gpu = 0; gpu < 4; gpu++) {
            struct sample sample = {.time_ns = s_to_ns(second + 0.5)};
            sample_set(&sample, POWER_W, 100);
            sample_set(&sample, THROTTLE_BITS, reasons_at(spells, gpu, second));
            emit_sample(sink, gpu, &sample);
        }
    }
    emit_stop(sink, RUN_S * NS_PER_S, (struct outcome){0});
    analysis_finish(analysis);
    summary_init(summary);
    assert_true(analysis_summarise(analysis, 0, summary));
    analysis_free(analysis);
}

/* `expected` has a line for each note. */
static void assert_notes(const struct spell *spells, const char *expected)
{
    struct summary summary;
    struct text said = {0};
    summarise(spells, &summary);
    for (size_t i = 0; i < summary.notes.list.count; i++)
        if (strcmp(summary.notes.list.items[i].code, "throttled") == 0)
            text_printf(&said, "%s\n", summary.notes.list.items[i].text);
    assert_string_equal(text_string(&said), expected);
    text_free(&said);
    summary_free(&summary);
}

static void says_which_gpu_how_long_and_why(void **state)
{
    (void)state;
    assert_notes((struct spell[]){{1, 10, 50, CAP}, {0}},
                 "nvidia:1 on node1 was throttled for 40.0 s out of 100.0 s, because of the power "
                 "limit (sw_power_cap).\n");
}

static void idling_a_chosen_clock_and_a_touch_of_the_limit_do_not_matter(void **state)
{
    (void)state;
    assert_notes((struct spell[]){{0, 0, 100, IDLE},
                                  {1, 0, 100, BIT(THROTTLE_APPLICATIONS_CLOCKS_SETTING)},
                                  {2, 10, 14, CAP},
                                  {3, 0, 100, IDLE | CAP},
                                  {0}},
                 "");
}

static void overlapping_reasons_count_once_and_a_minor_one_goes_unnamed(void **state)
{
    (void)state;
    assert_notes(
        (struct spell[]){
            {0, 10, 50, CAP}, {0, 40, 70, HOT}, {0, 20, 21, BIT(THROTTLE_SYNC_BOOST)}, {0}},
        "nvidia:0 on node1 was throttled for 60.0 s out of 100.0 s, because of the power limit "
        "(sw_power_cap) and high temperature (sw_thermal_slowdown).\n");
}

static void gpus_share_a_sentence_and_hardware_always_matters(void **state)
{
    (void)state;
    assert_notes(
        (struct spell[]){
            {0, 10, 30, CAP}, {1, 10, 12, CRITICAL}, {2, 10, 40, CAP}, {3, 10, 35, CAP}, {0}},
        "nvidia:0, nvidia:2 and nvidia:3 on node1 were each throttled for 20.0 s to 30.0 s out of "
        "100.0 s, because of the power limit (sw_power_cap).\n"
        "nvidia:1 on node1 was throttled for 2.0 s out of 100.0 s, because of critical temperature "
        "(hw_thermal_slowdown).\n");
}

static void time_that_could_not_be_read_is_not_throttled(void **state)
{
    (void)state;
    assert_notes((struct spell[]){{0, 0, 20, CAP}, {0, 20, 101, NAN}, {1, -1, 101, NAN}, {0}},
                 "nvidia:0 on node1 was throttled for 20.0 s out of 100.0 s, because of the power "
                 "limit (sw_power_cap).\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(says_which_gpu_how_long_and_why),
        cmocka_unit_test(idling_a_chosen_clock_and_a_touch_of_the_limit_do_not_matter),
        cmocka_unit_test(overlapping_reasons_count_once_and_a_minor_one_goes_unnamed),
        cmocka_unit_test(gpus_share_a_sentence_and_hardware_always_matters),
        cmocka_unit_test(time_that_could_not_be_read_is_not_throttled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
