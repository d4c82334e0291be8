/* Windows on simulated cards. */
#include "base/number.h"
#include "unit/check.h"
#include "unit/simulation.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>

#define SEEDS 12
#define RUN_S 12.0
#define LONG_S 1e7

static struct simulation swinging(enum card card, unsigned seed)
{
    uint64_t random = seed;
    double period_s = 2.7 + 0.6 * next_random(&random);
    struct load load = {100, 500, period_s, period_s / 2, -5 - 3 * next_random(&random), LONG_S};
    return (struct simulation){card, load, .windows = true, .noise_w = seed % 2, .seed = seed};
}

static void expect_errors(double length_s, double median, double mean, double covered)
{
    LIST(double) errors = {0};
    double error_sum = 0;
    size_t covered_count = 0;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct simulation simulation = swinging(H100, seed);
        simulation_start(&simulation);
        simulation_stop(&simulation, RUN_S);
        for (int i = 0; i * 0.013 + length_s < RUN_S; i++) {
            struct figures figures =
                simulation_window(&simulation, i * 0.013, i * 0.013 + length_s);
            double true_j = true_energy_j(&simulation.load, i * 0.013, i * 0.013 + length_s);
            double *error = LIST_ADD(&errors);
            assert_non_null(error);
            *error = fabs(figures.energy_j - true_j) / true_j;
            error_sum += *error;
            covered_count += fabs(figures.energy_j - true_j) <= figures.uncertainty_j;
        }
        simulation_free(&simulation);
    }
    assert_near(quantile(errors.items, errors.count, 0.5), 0, median);
    assert_near(error_sum / (double)errors.count, 0, mean);
    assert_near((double)covered_count / (double)errors.count, 1, 1 - covered);
    free(errors.items);
}

static void short_windows_are_close(void **state)
{
    (void)state;
    expect_errors(0.005, 0.02, 0.10, 0.95);
    expect_errors(0.030, 0.02, 0.10, 0.95);
    expect_errors(0.250, 0.02, 0.06, 0.95);
    expect_errors(1.000, 0.02, 0.06, 0.95);
}

/* No part is negative, which is to say that the curve never falls. */
static void parts_add_up_to_the_whole(void **state)
{
    (void)state;
    uint64_t random = 3;
    for (unsigned seed = 0; seed < 200; seed++) {
        struct simulation simulation = swinging(seed % 5, seed);
        simulation.load.period_s = 0.05 + 3 * next_random(&random);
        simulation.load.high_s = simulation.load.period_s * next_random(&random);
        simulation.faults = (struct faults){.reset_at_s = seed % 3 ? 0 : 9 * next_random(&random),
                                            .freeze_at_s = seed % 4 ? 0 : 9 * next_random(&random),
                                            .read_loss_s = seed % 7 ? 0 : 0.01};
        simulation_start(&simulation);
        simulation_stop(&simulation, RUN_S);
        double sum_j = 0;
        for (double begin_s = 0; begin_s < RUN_S;) {
            double end_s = fmin(begin_s + 0.2 * next_random(&random), RUN_S);
            struct figures figures = simulation_window(&simulation, begin_s, end_s);
            assert_true(figures.energy_j >= 0 && figures.uncertainty_j >= 0);
            sum_j += figures.energy_j;
            begin_s = end_s;
        }
        assert_near(sum_j, simulation_window(&simulation, 0, RUN_S).energy_j, 1e-6);
        simulation_free(&simulation);
    }
}

static void final_figures_never_change(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 50; seed++) {
        struct simulation simulation = swinging(seed % 5, seed);
        double end_s = 3 + 0.02 * seed;
        simulation_start(&simulation);
        simulation_run_to(&simulation, end_s);
        struct figures at_once = simulation_window(&simulation, 2, end_s);
        simulation_run_to(&simulation, end_s + 2);
        assert_true(analysis_is_final(simulation.analysis, simulated_ns(end_s)));
        struct figures settled = simulation_window(&simulation, 2, end_s);
        assert_true(at_once.uncertainty_j > settled.uncertainty_j);
        assert_near(at_once.energy_j, true_energy_j(&simulation.load, 2, end_s),
                    at_once.uncertainty_j);
        simulation_stop(&simulation, RUN_S);
        assert_near(simulation_window(&simulation, 2, end_s).energy_j, settled.energy_j, 0);
        simulation_free(&simulation);
    }
}

static void mark_window(struct simulation *simulation, const char *name, double begin_s,
                        double end_s)
{
    struct mark mark = {MARK_BEGIN, name, .begin_ns = simulated_ns(begin_s),
                        .end_ns = simulated_ns(end_s), .work = {1, {{"tokens", 10}}}};
    simulation_mark(simulation, mark);
    mark.type = MARK_END;
    if (end_s > 0)
        simulation_mark(simulation, mark);
}

static void overlapping_windows_count_once(void **state)
{
    (void)state;
    struct simulation simulation = {T4, .load = steady(100)};
    simulation_start(&simulation);
    mark_window(&simulation, "request", 2, 3);
    mark_window(&simulation, "request", 1, 5);
    mark_window(&simulation, "request", 4, 6);
    mark_window(&simulation, "request", 8, 9);
    mark_window(&simulation, "epoch", 7, 0);
    simulation_mark(
        &simulation,
        (struct mark){
            MARK_BIN, "tiny", .begin_ns = simulated_ns(1), simulated_ns(2), 5000, 250000000, {0}});
    simulation_stop(&simulation, 10);
    struct summary summary = simulation_summary(&simulation);
    const struct window_summary *windows = summary.windows.items;
    assert_int_equal(summary.windows.count, 3);
    assert_int_equal(windows[0].count, 4);
    assert_near(windows[0].total.duration_s, 6, 1e-9);
    assert_near(windows[0].total.energy_j, 600, 1e-3);
    assert_near(joules_per_unit(&windows[0].total, &windows[0].work.items[0]), 15, 1e-3);
    assert_near(windows[1].total.energy_j, 300, 1e-3);
    assert_true(notes_have_named(&summary.notes, "window_unended"));
    assert_int_equal(windows[2].count, 5000);
    assert_near(windows[2].total.energy_j, 25, 1e-3);
    assert_true(notes_have_named(&summary.notes, "windows_binned"));
    summary_free(&summary);
    simulation_free(&simulation);
}

/* An average over a second smears a burst so far that no uncertainty from it can be relied on. */
static void windows_shorter_than_a_lone_average_are_flagged(void **state)
{
    (void)state;
    const struct {
        double length_s;
        enum card card;
        bool reads_instant_power, flagged;
        double interval_s;
    } cases[] = {{0.25, H100, false, true, 0.1},
                 {0.25, H100, true, false, 0.1},
                 {1.5, H100, false, false, 0.1},
                 {0.25, T4, false, false, 0.1},
                 {0.11, T4, true, true, 0.5}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct simulation simulation = {cases[i].card, steady(100),
                                        .windows = cases[i].reads_instant_power,
                                        .interval_s = cases[i].interval_s};
        simulation_start(&simulation);
        mark_window(&simulation, "step", 2, 2 + cases[i].length_s);
        simulation_stop(&simulation, 10);
        struct summary summary = simulation_summary(&simulation);
        assert_int_equal(notes_have_named(&summary.notes, "windows_brief"), cases[i].flagged);
        summary_free(&summary);
        simulation_free(&simulation);
    }
}

static void back_to_back_windows_share_their_edges(void **state)
{
    (void)state;
    struct simulation simulation = swinging(H100, 1);
    simulation_start(&simulation);
    for (int i = 0; i < 2000; i++) {
        simulation_run_to(&simulation, (i + 1) * 0.005);
        mark_window(&simulation, "step", i * 0.005, (i + 1) * 0.005);
    }
    struct summary so_far = simulation_summary(&simulation);
    assert_int_equal(so_far.windows.items[0].count, 2000);
    simulation_stop(&simulation, 10);
    struct summary summary = simulation_summary(&simulation);
    assert_near(summary.windows.items[0].total.energy_j, summary.total.energy_j, 1e-6);
    assert_near(summary.windows.items[0].total.uncertainty_j, summary.total.uncertainty_j, 1e-3);
    summary_free(&so_far);
    summary_free(&summary);
    simulation_free(&simulation);
}

/* Half of each second is a window, at 100 W, and the GPU cannot be read from 5 s on. */
static struct summary windows_across_an_outage(struct faults faults, double *coverage)
{
    struct simulation simulation = {H100, steady(100), faults, .windows = true};
    simulation_start(&simulation);
    for (int i = 0; i < 100; i++) {
        simulation_run_to(&simulation, i + 0.5);
        mark_window(&simulation, "step", i, i + 0.5);
    }
    simulation_stop(&simulation, 100);
    struct summary summary = simulation_summary(&simulation);
    assert_true(summary.complete);
    *coverage = summary.windows.items[0].channels.items[0].figures.coverage;
    simulation_free(&simulation);
    return summary;
}

static void windows_wait_for_the_counter_to_bridge_a_gap(void **state)
{
    (void)state;
    const struct faults bridged[] = {{.blackout_from_s = 5, .blackout_until_s = 25},
                                     {.pause_from_s = 5, .pause_until_s = 85}};
    double coverage;
    for (size_t i = 0; i < COUNT_OF(bridged); i++) {
        struct summary summary = windows_across_an_outage(bridged[i], &coverage);
        assert_near(summary.windows.items[0].total.energy_j, 5000, 25);
        assert_near(coverage, 1, 0);
        assert_false(notes_have_named(&summary.notes, "windows_incomplete"));
        summary_free(&summary);
    }
    struct summary summary = windows_across_an_outage(
        (struct faults){.blackout_from_s = 5, .blackout_until_s = 85}, &coverage);
    assert_true(coverage < 0.5 && notes_have_named(&summary.notes, "windows_incomplete"));
    summary_free(&summary);
}

static void uncertainty_admits_bursts_between_sparse_readings(void **state)
{
    (void)state;
    int count = 0;
    int covered = 0;
    for (unsigned seed = 0; seed < 10 * SEEDS; seed++) {
        uint64_t random = seed;
        struct load load = {90, 650, 1.3 + 2 * next_random(&random), 0.15, 0.3, LONG_S};
        struct simulation simulation = {seed % (T4 + 1), load, .windows = true, .seed = seed,
                                        .interval_s = seed % 3 ? 5 : 1};
        simulation_start(&simulation);
        simulation_stop(&simulation, 30);
        for (int i = 0; i < 40; i++, count++) {
            struct figures figures = simulation_window(&simulation, 0.7 * i, 0.7 * (i + 1));
            double true_j = true_energy_j(&load, 0.7 * i, 0.7 * (i + 1));
            covered += fabs(figures.energy_j - true_j) <= figures.uncertainty_j;
        }
        simulation_free(&simulation);
    }
    assert_near((double)covered / count, 1, 0.05);
}

static void a_fresh_counter_gives_the_shape_where_power_lags(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        double from_s = 0.5 + 0.013 * seed;
        struct simulation simulation = {
            MI200, {60, 224, 0.8, 0.4, from_s, LONG_S}, .windows = true, .seed = seed};
        simulation_start(&simulation);
        for (int i = 0; i < 24; i++) {
            simulation_run_to(&simulation, from_s + 0.4 * (i + 1));
            mark_window(&simulation, i % 2 ? "low" : "high", from_s + 0.4 * i,
                        from_s + 0.4 * (i + 1));
        }
        simulation_stop(&simulation, RUN_S);
        struct summary summary = simulation_summary(&simulation);
        assert_int_equal(summary.channels.items[0].notes.list.count, 0);
        for (int i = 0; i < 2; i++) {
            const struct total *total = &summary.windows.items[i].total;
            double true_w = i ? 60 : 224;
            assert_near(total->mean_power_w, true_w, 0.05 * true_w);
            assert_near(total->energy_j, true_w * total->duration_s, total->uncertainty_j);
        }
        summary_free(&summary);
        simulation_free(&simulation);
    }
}

/* The share of windows of length_s, each around one high part of the load, that are covered. */
static double cover_each_high(struct simulation like, double length_s)
{
    int count = 0;
    int covered = 0;
    for (unsigned seed = 0; seed < 10 * SEEDS; seed++) {
        uint64_t random = seed;
        struct simulation simulation = like;
        struct load *load = &simulation.load;
        simulation.seed = seed;
        simulation.windows = true;
        load->period_s *= 1 + next_random(&random);
        simulation_start(&simulation);
        simulation_stop(&simulation, 30);
        for (int i = 0; i < 10; i++, count++) {
            double begin_s = load->from_s + i * load->period_s -
                             (length_s - load->high_s) * next_random(&random);
            struct figures figures = simulation_window(&simulation, begin_s, begin_s + length_s);
            covered += fabs(figures.energy_j - true_energy_j(load, begin_s, begin_s + length_s)) <=
                       figures.uncertainty_j;
        }
        simulation_free(&simulation);
    }
    return (double)covered / count;
}

static void a_brief_burst_is_within_its_windows_uncertainty(void **state)
{
    (void)state;
    for (enum card card = H100; card <= V100; card++) {
        struct load burst = {90, 650, 1.3, 0.03, 1, LONG_S};
        assert_near(cover_each_high((struct simulation){card, .load = burst}, 0.3), 1, 0.05);
        struct load phase = {90, 650, 0.22, 0.11, 1, LONG_S};
        assert_near(cover_each_high((struct simulation){card, phase, .interval_s = 0.5}, 0.11), 1,
                    0.05);
    }
}

static void a_week_drifts_nowhere_and_stays_small(void **state)
{
    (void)state;
    const double day_s = 86400;
    struct simulation simulation = {
        T4, {100, 500, 307, 101, 0, LONG_S}, .faults.counter_range_j = 65536};
    simulation_start(&simulation);
    mark_window(&simulation, "week", 100, 0);
    simulation_run_to(&simulation, day_s);
    size_t after_a_day_bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
    simulation_stop(&simulation, 7 * day_s);
    assert_true(mallinfo2().uordblks + mallinfo2().hblkhd <= after_a_day_bytes + (1 << 20));

    struct summary summary = simulation_summary(&simulation);
    assert_near(summary.total.energy_j, true_energy_j(&simulation.load, 0, 7 * day_s), 100);
    assert_int_equal(summary.channels.items[0].figures.method, METHOD_COUNTER);
    assert_near(summary.channels.items[0].figures.peak_power_w, 500, 1e-6);
    double true_j = true_energy_j(&simulation.load, 100, 7 * day_s);
    assert_near(summary.windows.items[0].total.energy_j, true_j, 0.001 * true_j);

    struct figures recent = simulation_window(&simulation, 7 * day_s - 1.005, 7 * day_s - 1);
    assert_near(recent.energy_j, true_energy_j(&simulation.load, 7 * day_s - 1.005, 7 * day_s - 1),
                0.01);
    struct figures old = simulation_window(&simulation, day_s, day_s + 10);
    assert_near(old.energy_j, true_energy_j(&simulation.load, day_s, day_s + 10),
                old.uncertainty_j);
    summary_free(&summary);
    simulation_free(&simulation);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_windows_are_close),
        cmocka_unit_test(parts_add_up_to_the_whole),
        cmocka_unit_test(final_figures_never_change),
        cmocka_unit_test(overlapping_windows_count_once),
        cmocka_unit_test(windows_shorter_than_a_lone_average_are_flagged),
        cmocka_unit_test(back_to_back_windows_share_their_edges),
        cmocka_unit_test(windows_wait_for_the_counter_to_bridge_a_gap),
        cmocka_unit_test(uncertainty_admits_bursts_between_sparse_readings),
        cmocka_unit_test(a_fresh_counter_gives_the_shape_where_power_lags),
        cmocka_unit_test(a_brief_burst_is_within_its_windows_uncertainty),
        cmocka_unit_test(a_week_drifts_nowhere_and_stays_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
