#include "base/escape.h"
#include "base/units.h"
#include "render/text/report.h"
#include "tools/bench/views/phrases.h"
#include "unit/check.h"
#include "unit/made_summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct summary summary;
static struct text out;

static int set_up(void **state)
{
    (void)state;
    make_summary(&summary);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    summary_free(&summary);
    text_free(&out);
    return 0;
}

/* Every table must fit the terminal, and hold nothing that a terminal would act on. */
static const char *table(void)
{
    render_text(&summary, false, &out);
    for (const char *line = text_string(&out); *line; line = strchr(line, '\n') + 1) {
        char *copy = strndup(line, strcspn(line, "\n"));
        assert_in_range(printable_width(copy), 0, 80);
        for (const char *at = copy; *at; at++)
            assert_in_range((unsigned char)*at, ' ', 0xf4);
        free(copy);
    }
    assert_count(text_string(&out), " \n", 0);
    return text_string(&out);
}

static void shows_a_plain_run(void **state)
{
    (void)state;
    make_window(&summary, "step", "tokens", 2600);
    assert_string_equal(
        table(), "joules: python train.py\n"
                 "\n"
                 "  Energy    3.000 ± 0.032 kJ (0.833 Wh) for 1 GPU\n"
                 "  Power     300 W on average\n"
                 "  Time      10.00 s\n"
                 "\n"
                 "  Channel   Name           Energy     ±   Mean   Peak  Method\n"
                 "  nvidia:0  NVIDIA H100  3.000 kJ  1.0%  300 W  375 W  counter\n"
                 "\n"
                 "  Channel      Clock   Temp  Busy  Throttled\n"
                 "  nvidia:0  1755 MHz  61 °C   98%  sw_power_cap 40%\n"
                 "\n"
                 "  Window  Count    Time    Energy     ±  Share     Each   Mean     Clock\n"
                 "  step      100  8.00 s  2.600 kJ  1.5%    87%  26.00 J  325 W  1755 MHz\n"
                 "    52,000 tokens: 0.0500 ± 0.0008 J each, 6,500 per second, for 1 GPU\n"
                 "    throttled: sw_power_cap 40%\n"
                 "\n"
                 "  ± covers sampling and timing. Sensor calibration, about ±5%, comes on top.\n");
}

static void nests_channels_and_says_what_each_total_covers(void **state)
{
    (void)state;
    struct channel_summary *core = make_channel(&summary, "rapl:0:0", KIND_CPU, 500);
    core->in_total = core->in_system_total = false;
    core->parent_index = 2;
    struct channel_summary *package = make_channel(&summary, "rapl:0", KIND_CPU, 900);
    package->in_total = false;
    package->channel.shared = true;
    summary.system_energy_j = 3900;
    const char *text = table();
    assert_once(text, "(0.833 Wh) for 1 GPU\n  System    3.900 kJ (1.08 Wh) for 1 GPU and CPU\n");
    assert_once(text, "\n  + nvidia:0 ");
    assert_true(strstr(text, "\n    rapl:0* ") < strstr(text, "\n      rapl:0:0 "));
    assert_once(text, "\n    rapl:0* ");
    assert_once(text, "* is shared");
}

static void calls_an_estimate_an_estimate(void **state)
{
    (void)state;
    summary.estimated = true;
    summary.channels.items[0].figures.method = METHOD_ESTIMATE;
    make_window(&summary, "step", "tokens", 2600);
    const char *text = table();
    assert_count(text, "Energy", 0);
    assert_count(text, "Estimate", 3);
    assert_once(text, "300 W on average, estimated");
    assert_once(text, "an estimated 0.0500 ± 0.0008 J each");
    assert_count(text, "calibration", 0);
}

static void never_shows_the_unknown_as_zero(void **state)
{
    (void)state;
    summary.channels.count = 0;
    make_channel(&summary, "nvidia:0", KIND_GPU, NAN);
    make_window(&summary, "step", "tokens", NAN);
    summary.total = (struct total){10, NAN, NAN, NAN, 0};
    const char *text = table();
    assert_once(text, "Energy    unknown for 1 GPU\n");
    assert_once(text, "nvidia:0  NVIDIA H100  unknown\n");
    assert_count(text, " J", 0);
    assert_count(text, "nan", 0);
}

static void shows_a_gap_and_a_failure(void **state)
{
    (void)state;
    summary.complete = false;
    summary.outcome = (struct outcome){.exit_code = -1, .signal = 9};
    summary.channels.items[0].figures.coverage = 0.9999;
    const char *text = table();
    assert_once(text, "train.py (killed by signal 9)\n");
    assert_once(text, "Incomplete");
    assert_once(text, "measured for >99% of the time");
}

static void marks_a_system_total_that_lacks_a_part(void **state)
{
    (void)state;
    make_channel(&summary, "rapl:0", KIND_CPU, NAN)->in_total = false;
    summary.system_complete = false;
    const char *text = table();
    assert_once(text, "System    3.000 kJ (0.833 Wh) for 1 GPU and CPU, incomplete\n");
    assert_count(text, "ncomplete", 1);
}

static void marks_each_host_whose_figure_lacks_a_part(void **state)
{
    (void)state;
    struct host_summary *node = make_host(&summary, "node2", 2000);
    node->system_energy_j = 2400;
    node->system_complete = false;
    make_channel(&summary, "nvidia:0", KIND_GPU, 2000);
    struct channel_summary *cpu = make_channel(&summary, "rapl:0", KIND_CPU, 400);
    cpu->in_total = false;
    cpu->figures.coverage = 0.5;
    struct host_summary *login = make_host(&summary, "login", 500);
    login->scope = SCOPE_CPU;
    login->complete = false;
    const char *text = table();
    assert_once(text, "300 W  3.000 kJ\n");
    assert_once(text, "200 W  2.400 kJ  System incomplete\n");
    assert_once(text, "500.0 J  incomplete, not in total\n");
}

static void marks_the_windows_that_have_a_gap(void **state)
{
    (void)state;
    make_window(&summary, "whole", NULL, 2600);
    make_window(&summary, "cut", NULL, 650)->channels.items[0].figures.coverage = 0.25;
    const char *text = table();
    const char *remark = "\n    incomplete: a device was measured for 25% of the time\n";
    assert_count(text, "incomplete", 1);
    assert_once(strstr(text, "\n  cut "), remark);
}

static void shows_windows_as_a_tree(void **state)
{
    (void)state;
    summary.channels.items[0].figures.throttle[THROTTLE_SW_POWER_CAP] = 0;
    make_phases(&summary);
    assert_once(table(),
                "\n"
                "  Window         Count    Time    Energy     ±  Share     Each    Mean\n"
                "  step             100  8.00 s  2.600 kJ  1.5%    87%  26.00 J   325 W\n"
                "      52,000 tokens: 0.0500 ± 0.0008 J each, 6,500 per second, for 1 GPU\n"
                "    forward        100  8.00 s   800.0 J  5.0%    27%  8.000 J   100 W  ~\n"
                "      attention    100  8.00 s   200.0 J   20%   6.7%  2.000 J  25.0 W  ?\n"
                "    backward       100  8.00 s  1.700 kJ  2.4%    57%  17.00 J   212 W  ~\n"
                "  load             100  8.00 s   100.0 J   40%   3.3%  1.000 J  12.5 W\n"
                "  (no window)           1.50 s   300.0 J  2.0%    10%            200 W\n"
                "\n"
                "  ~ fit: worked out from all the readings, not window by window.\n"
                "  ? unresolved: it has the mean power around it, which may not be its own.\n"
                "\n");
}

static void keeps_long_figures_and_nested_names_readable(void **state)
{
    (void)state;
    make_phases(&summary);
    summary.total = (struct total){3000, 6.9e6, 7e4, 2300, 0};
    summary.outside_windows = (struct total){1550, 3.7e6, 4e4, 2390, 0};
    for (size_t i = 0; i < summary.windows.count; i++) {
        summary.windows.items[i].count = 12000;
        summary.windows.items[i].total = (struct total){725, 1.6e6, 2e4, 2210, 0};
    }
    const char *text = table();
    assert_once(text, "\n    backward ");
    assert_once(text, "\n  (no window) ");
    assert_count(strstr(text, "Window"), "MHz", 0);
}

static void caps_the_indent_of_a_deep_chain(void **state)
{
    (void)state;
    make_chain(&summary, 100000);
    summary.outside_windows = (struct total){2, 400, 4, 200, 0};
    const char *text = table();
    assert_once(text, "\n  w0 ");
    assert_once(text, "\n          w4 ");
    assert_once(text, "\n          w19 ");
    assert_once(text,
                "\n    ... and 99,980 more window names; --json has them all\n  (no window) ");
}

static void says_a_shared_note_once(void **state)
{
    (void)state;
    for (int i = 1; i < 8; i++) {
        struct channel_summary *gpu =
            make_channel(&summary, label_printf("nvidia:%d", i).text, KIND_GPU, 10);
        notes_add(&gpu->notes, NOTE_COUNTER_STUCK, "The counter is stuck.");
        notes_add(&gpu->notes, NOTE_GAP, "Nothing for %d s.", i);
    }
    notes_add_named(&summary.channels.items[7].notes, "rare", "Something else.");
    const char *text = table();
    assert_once(text, "Note: nvidia:1, nvidia:2, nvidia:3 and 4 more: The counter is stuck.\n");
    assert_count(text, "Nothing for", 4);
    assert_once(text, "Note: nvidia:7: Something else.");
    assert_once(text, "3 more like these");
}

static void lists_hosts_and_the_largest_windows_of_a_big_job(void **state)
{
    (void)state;
    for (int i = 2; i <= 1000; i++) {
        make_host(&summary, label_printf("node%d", i).text, i)->complete = i != 2;
        make_channel(&summary, "nvidia:0", KIND_GPU, i);
        make_window(&summary, label_printf("w%d", i).text, NULL, i == 500 ? 1e6 : 1);
    }
    const char *text = table();
    assert_once(text, "for 1,000 GPUs on 1,000 hosts");
    assert_count(text, "nvidia:0", 0);
    assert_count(text, "\n  node", 20);
    assert_once(text, "\n  node2 ");
    assert_once(text, "980 more hosts; --json");
    assert_once(text, "\n  w500 ");
    assert_once(text, "979 more window names");
}

static void marks_a_host_that_is_only_estimated(void **state)
{
    (void)state;
    make_host(&summary, "laptop", 50)->scope = SCOPE_ESTIMATE;
    const char *text = table();
    assert_once(text, "5.00 W  estimate, not in total\n");
    assert_once(text, "for 1 GPU\n");
}

static void fits_any_names_and_figures(void **state)
{
    (void)state;
    struct text name = {0};
    for (int i = 0; i < 20; i++)
        text_add(&name, "\033[31m漢\n\xff\xc2\x9b");
    const char *awkward = text_string(&name);
    *(char **)LIST_ADD(&summary.command) = strdup(awkward);
    make_host(&summary, awkward, 1.234e300)->complete = false;
    struct channel_summary *entry = make_channel(&summary, awkward, KIND_GPU, 1.234e300);
    COPY_STRING(entry->channel.name, awkward);
    entry->channel.throttle_reasons = ALL_THROTTLE_REASONS;
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
        entry->figures.throttle[reason] = 0.5;
    notes_add_named(&entry->notes, "code", awkward);
    make_window(&summary, awkward, awkward, 1e-300)->count = 999999999;
    const char *text = table();
    assert_count(text, "\xc2\x9b", 0);
    assert_once(text, "hw_power_brake_slowdown 50%");
    text_free(&name);
}

static void colours_only_on_request(void **state)
{
    (void)state;
    render_text(&summary, true, &out);
    assert_once(text_string(&out), "\033[1m3.000 ± 0.032 kJ (0.833 Wh) for 1 GPU\033[0m");
}

static void scales_units(void **state)
{
    (void)state;
    assert_string_equal(energy_label(0).text, "0 J");
    assert_string_equal(energy_label(999.94).text, "999.9 J");
    assert_string_equal(energy_label(999.96).text, "1.000 kJ");
    assert_string_equal(energy_label(0.0005).text, "500.0 µJ");
    assert_string_equal(energy_label(INFINITY).text, "unknown");
    assert_string_equal(power_label(2800).text, "2.80 kW");
    assert_string_equal(watt_hours_label(7.2e6).text, "2.00 kWh");
    assert_string_equal(watt_hours_label(36).text, "0.0100 Wh");
    assert_string_equal(uncertain_energy_label(123.456, 61.7).text, "123 ± 62 J");
    assert_string_equal(uncertain_energy_label(5000, 0.01).text, "5.000 ± 0.001 kJ");
    assert_string_equal(uncertain_energy_label(0.02, 35).text, "20 mJ ± 35 J");
    assert_string_equal(duration_label(0.0042).text, "4.20 ms");
    assert_string_equal(duration_label(179.7).text, "3 min 00 s");
    assert_string_equal(duration_label(86399).text, "24 h 00 min");
    assert_string_equal(number_label(-1234567).text, "-1,234,567");
    assert_string_equal(number_label(0).text, "0");
    assert_string_equal(number_label(2.5e-12).text, "2.5e-12");
    assert_string_equal(uncertain_number_label(0.05, 1e-9).text, "0.0500 ± 0.0001");
    assert_string_equal(uncertain_number_label(1250.2, 13.2).text, "1,250 ± 14");
    assert_string_equal(uncertain_number_label(2.5e-12, 3e-14).text, "2.5e-12 ± 3e-14");
    assert_string_equal(uncertain_number_label(0, 0.25).text, "0 ± 0.25");
    assert_string_equal(uncertain_number_label(0.05, NAN).text, "0.0500");
    assert_string_equal(mean_energy_label((struct mean){5.77e-10, 2e-12}, 5e-10).text,
                        "577.0 ± 2.0 pJ");
    assert_string_equal(mean_number_label((struct mean){6.578e11, 2.1e9}).text,
                        "6.578e+11 ± 2.1e+09");
    assert_string_equal(percent_label(1e-5).text, "<0.1%");
    assert_string_equal(percent_label(1).text, "100%");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(shows_a_plain_run),
        TEST(nests_channels_and_says_what_each_total_covers),
        TEST(calls_an_estimate_an_estimate),
        TEST(never_shows_the_unknown_as_zero),
        TEST(shows_a_gap_and_a_failure),
        TEST(marks_a_system_total_that_lacks_a_part),
        TEST(marks_each_host_whose_figure_lacks_a_part),
        TEST(marks_the_windows_that_have_a_gap),
        TEST(shows_windows_as_a_tree),
        TEST(keeps_long_figures_and_nested_names_readable),
        TEST(caps_the_indent_of_a_deep_chain),
        TEST(says_a_shared_note_once),
        TEST(lists_hosts_and_the_largest_windows_of_a_big_job),
        TEST(marks_a_host_that_is_only_estimated),
        TEST(fits_any_names_and_figures),
        TEST(colours_only_on_request),
        TEST(scales_units),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
