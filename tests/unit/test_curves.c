#include "unit/check.h"

#include "analysis/analysis.h"
#include "base/clock.h"
#include "render/html/chart.h"
#include "render/html/report.h"
#include "tools/bench/views/html.h"
#include "unit/made_summary.h"

#include <math.h>

static struct figures steady(double power_w, double duration_s)
{
    return (struct figures){.duration_s = duration_s,
                            .coverage = 1,
                            .mean_power_w = power_w,
                            .peak_power_w = power_w,
                            .means[CLOCK_MHZ] = NAN,
                            .means[TEMPERATURE_C] = NAN};
}

static double area_j(const struct series *series)
{
    double energy_j = 0;
    for (size_t i = 0; i < series->bins.count; i++)
        energy_j += series->bins.items[i].levels[MEASURE_POWER_W].sum;
    return energy_j;
}

static void fill(struct series *series, double power_w, int64_t steps)
{
    struct figures figures = steady(power_w, 0.025);
    for (int64_t i = 0; i < steps; i++)
        assert_true(series_add(series, i * 25 * NS_PER_MS, &figures));
}

static void widening_keeps_the_energy_and_the_extremes(void **state)
{
    (void)state;
    struct series series = {0};
    struct figures spike = steady(900, 0.001);
    assert_true(series_add(&series, 0, &spike));
    fill(&series, 100, 400001);
    assert_in_range(series.bins.count, MAX_BINS / 2, MAX_BINS);
    series_fit(&series, 7);
    assert_in_range(series.bins.count, 4, 7);
    assert_near(area_j(&series), 400001 * 2.5 + 0.9, 1e-3);
    const struct bin_statistics *first = &series.bins.items[0].levels[MEASURE_POWER_W];
    assert_true(first->low == 100 && first->high == 900);
    assert_true(isnan(level_mean(&series.bins.items[0].levels[measure_of(CLOCK_MHZ)])));
    series_free(&series);
}

static void stacking_adds_power_in_either_order(void **state)
{
    (void)state;
    for (int first = 0; first < 2; first++) {
        struct series parts[2] = {0};
        struct series sum = {0};
        fill(&parts[0], 100, 1024);
        fill(&parts[1], 30, 50000);
        assert_true(series_stack(&sum, &parts[first]) && series_stack(&sum, &parts[!first]));
        assert_near(bin_total_w(&sum.bins.items[0]), 130, 1e-9);
        assert_near(level_mean(&sum.bins.items[0].levels[MEASURE_POWER_W]), 65, 1e-9);
        assert_near(bin_total_w(&sum.bins.items[sum.bins.count - 1]), 30, 1e-9);
        series_free(&parts[0]);
        series_free(&parts[1]);
        series_free(&sum);
    }
}

static void ranks_windows_share_bars_and_keep_their_count(void **state)
{
    (void)state;
    struct bars job = {0};
    for (int64_t start_ns = 0; start_ns < 3000 * NS_PER_S; start_ns += 1000 * NS_PER_S) {
        struct bars host = {0};
        for (int64_t i = 0; i < 100000; i++) {
            int64_t begin_ns = start_ns + i * 4 * NS_PER_MS;
            struct mark mark = {MARK_END, "step", .begin_ns = begin_ns,
                                .end_ns = begin_ns + NS_PER_MS};
            assert_true(bars_add_mark(&host, &mark));
        }
        assert_true(bars_add_host(&job, &host, start_ns, start_ns + 400 * NS_PER_S));
        bars_free(&host);
    }
    bars_tidy(&job);
    const struct bar_row *row = &job.rows[0];
    assert_in_range(row->bars.count, 100, 1024);
    int64_t count = 0;
    double busy_s = 0;
    for (size_t i = 0; i < row->bars.count; i++) {
        count += row->bars.items[i].count;
        busy_s += row->bars.items[i].busy_ns / 1e9;
    }
    assert_int_equal(count, 300000);
    assert_near(busy_s, 100, 1);
    bars_free(&job);
}

/* make_summary()'s run, but for the year of silence before its last reading. */
static void a_long_silence_is_a_gap(void **state)
{
    (void)state;
    const int64_t year_ns = 365 * 86400 * NS_PER_S;
    struct analysis *analysis = analysis_new(&(struct analysis_options){.wants_curves = true});
    struct sink sink = analysis_sink(analysis);
    emit_origin(sink, &(struct origin){.host = "node1"});
    emit_channel(sink, 0, &(struct channel){.quantities = BIT(POWER_W), .max_step_s = 1});
    emit_start(sink, 0);
    for (int64_t i = 0; i <= 101; i++) {
        struct sample sample = {.time_ns = i <= 100 ? i * 100 * NS_PER_MS : year_ns};
        sample_set(&sample, POWER_W, 300);
        emit_sample(sink, 0, &sample);
    }
    emit_stop(sink, year_ns, (struct outcome){0});
    analysis_finish(analysis);
    struct summary measured;
    assert_true(analysis_summarise(analysis, 0, &measured));
    analysis_free(analysis);
    const struct series *job = &measured.curves.job;
    assert_near(area_j(job), 3000, 400);
    assert_true(isnan(bin_total_w(&job->bins.items[job->bins.count / 2])));

    struct summary summary;
    make_summary(&summary);
    make_window(&summary, "step", "tokens", 2600);
    summary.curves = measured.curves;
    measured.curves = (struct curves){0};
    struct text out = {0};
    render_html(&summary, &out);
    assert_once(text_string(&out), "\"mean\":[300,null,");
    assert_once(text_string(&out), "<p class=\"value\">3.000 ± 0.032 kJ</p>");
    text_free(&out);
    summary_free(&measured);
    summary_free(&summary);
}

/* tests/cli/test_html_browser.py draws the same markup. */
static void a_chart_of_points_keeps_its_digits(void **state)
{
    (void)state;
    struct text out = {0};
    html_chart_begin(&out, &(struct chart){CHART_POINTS, "Energy", .unit = "J", .x_title = "Limit",
                                           .x_unit = "W"});
    html_chart_series(&out, &(struct chart_series){"a<b", .count = 2, .x = (double[]){150, 200.5},
                                                   .mean = (double[]){1234.56, NAN}});
    html_chart_end(&out);
    assert_once(
        text_string(&out),
        "<figure data-type=\"points\" data-unit=\"J\" data-x-title=\"Limit\" data-x-unit=\"W\">");
    assert_once(text_string(&out),
                "{\"name\":\"a\\u003cb\",\"colour\":0,\"x\":[150,200.5],\"mean\":[1234.56,null]}");
    text_free(&out);
}

static void a_sweeps_page_keeps_shares_that_are_shown_as_bounds(void **state)
{
    (void)state;
    struct summary summary;
    make_summary(&summary);
    summary.channels.items[0].channel.throttle_reasons = ALL_THROTTLE_REASONS;
    summary.channels.items[0].figures.throttle[THROTTLE_SW_POWER_CAP] = 0.998;
    summary.channels.items[0].figures.throttle[THROTTLE_SW_THERMAL_SLOWDOWN] = 0.0005;
    struct sweep sweep;
    sweep_init(&sweep, &(struct plan){.rounds = 1}, (struct criteria){0});
    sweep_add_run(&sweep, 1, 0, RUN_OK, &summary);
    struct sweep_result result;
    assert_true(sweep_conclude(&sweep, &result));
    struct text out = {0};
    render_sweep_html(&result, &out);
    assert_once(text_string(&out), "<td data-n=\"99\">&gt;99%<td data-n=\"0.1\">&lt;0.1%");
    text_free(&out);
    sweep_result_free(&result);
    sweep_free(&sweep);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(widening_keeps_the_energy_and_the_extremes),
        cmocka_unit_test(stacking_adds_power_in_either_order),
        cmocka_unit_test(ranks_windows_share_bars_and_keep_their_count),
        cmocka_unit_test(a_long_silence_is_a_gap),
        cmocka_unit_test(a_chart_of_points_keeps_its_digits),
        cmocka_unit_test(a_sweeps_page_keeps_shares_that_are_shown_as_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
