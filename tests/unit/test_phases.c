/* The names of a training loop on simulated cards. bench/grid scores the fit over many runs. */
#include "unit/check.h"
#include "unit/simulation.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#define IDLE_S 2.0

static const char *const phase_names[] = {"data", "forward", "backward", "update"};

static struct training loop_of(double length_s)
{
    struct training training = {{{"data", 0.012, 100},
                                 {"forward", 0.035, 420},
                                 {"backward", 0.07, 520},
                                 {"update", 0.015, 250}},
                                4,
                                0.08,
                                .idle_w = 70};
    training_run(&training, IDLE_S, IDLE_S + length_s, 1);
    return training;
}

static void replan(struct training *training, double length_s)
{
    training->runs.count = 0;
    training_run(training, IDLE_S, IDLE_S + length_s, 1);
}

static struct simulation started(enum card card, const struct training *training)
{
    return (struct simulation){card, .windows = true, .noise_w = 2, .seed = 5,
                               .training = training};
}

static struct summary whole_run(struct simulation simulation, const char *step_name)
{
    const struct training *training = simulation.training;
    simulation_start(&simulation);
    simulation_train(&simulation, step_name, INFINITY);
    simulation_stop(&simulation, training->runs.items[training->runs.count - 1].end_s + IDLE_S);
    struct summary summary = simulation_summary(&simulation);
    simulation_free(&simulation);
    return summary;
}

static const struct window_summary *named(const struct summary *summary, const char *name)
{
    int index = names_find(&summary->window_names, name);
    assert_true(index >= 0);
    return &summary->windows.items[index];
}

static void expect_phase(const struct summary *summary, const struct training *training, int phase,
                         enum window_method method, double tolerance)
{
    const struct window_summary *window = named(summary, phase_names[phase]);
    double true_j = training->phases[phase].power_w * window->total.duration_s;
    assert_int_equal(window->method, method);
    assert_near(window->total.energy_j, true_j, tolerance * true_j);
    assert_near(window->total.energy_j, true_j, window->total.uncertainty_j);
}

static void expect_fit(const struct summary *summary, const struct training *training)
{
    for (int i = 0; i < training->phase_count; i++)
        expect_phase(summary, training, i, WINDOW_FIT, i == 1 || i == 2 ? 0.02 : 0.08);
}

static void phases_add_up_to_their_step_and_steps_to_the_run(void **state)
{
    (void)state;
    struct training training = loop_of(60);
    for (int i = 0; i < 4; i++) {
        struct simulation simulation = started(i % 2 ? A100 : H100, &training);
        simulation.faults.no_counter = i >= 2;
        struct summary summary = whole_run(simulation, "step");
        expect_fit(&summary, &training);
        double sum_j = 0;
        for (int j = 0; j < training.phase_count; j++) {
            sum_j += named(&summary, phase_names[j])->total.energy_j;
            assert_string_equal(named(&summary, phase_names[j])->parent, "step");
        }
        const struct window_summary *step = named(&summary, "step");
        assert_null(step->parent);
        assert_int_equal(step->method, WINDOW_CURVE);
        assert_near(sum_j, step->total.energy_j, 1e-3);
        assert_near(sum_j + summary.outside_windows.energy_j, summary.total.energy_j, 1e-3);
        assert_near(summary.outside_windows.duration_s, 2 * IDLE_S, 1e-6);
        assert_near(summary.outside_windows.energy_j, 2 * IDLE_S * 70,
                    summary.outside_windows.uncertainty_j);
        assert_int_equal(summary.notes.list.count, 0);
        summary_free(&summary);
    }
    free(training.runs.items);
}

/* The time outside is then brief and busy within the loop, and long and idle around it. */
static void one_marked_phase_is_told_from_the_rest(void **state)
{
    (void)state;
    struct training training = loop_of(0.1);
    training.phase_count = 2;
    training.phases[0] = (struct phase_plan){NULL, 0.09, 500};
    training.phases[1].power_w = 200;
    replan(&training, 60);
    struct summary summary = whole_run(started(H100, &training), NULL);
    expect_phase(&summary, &training, 1, WINDOW_FIT, 0.02);
    const struct total *forward = &named(&summary, "forward")->total;
    assert_near(forward->uncertainty_j, 0, 0.05 * forward->energy_j);
    assert_near(forward->energy_j + summary.outside_windows.energy_j, summary.total.energy_j, 1e-3);
    summary_free(&summary);
    free(training.runs.items);
}

static void a_brief_phase_is_told_from_long_ones(void **state)
{
    (void)state;
    struct training training = loop_of(0.1);
    training.phases[0].length_s = 0.04;
    training.phases[1].length_s = 0.7;
    training.phases[2].length_s = 1.4;
    training.phases[3].length_s = 0.06;
    replan(&training, 300);
    struct summary summary = whole_run(started(H100, &training), "step");
    expect_phase(&summary, &training, 0, WINDOW_FIT, 0.08);
    expect_phase(&summary, &training, 3, WINDOW_FIT, 0.08);
    summary_free(&summary);
    free(training.runs.items);
}

static void live_figures_are_fitted_and_change_nothing(void **state)
{
    (void)state;
    struct training training = loop_of(60);
    struct summary undisturbed = whole_run(started(H100, &training), "step");
    struct simulation simulation = started(H100, &training);
    simulation_start(&simulation);
    for (int time_s = 30; time_s <= 70; time_s += 10) {
        simulation_train(&simulation, "step", time_s);
        struct summary so_far = simulation_summary(&simulation);
        expect_fit(&so_far, &training);
        summary_free(&so_far);
    }
    simulation_stop(&simulation, training.runs.items[training.runs.count - 1].end_s + IDLE_S);
    struct summary summary = simulation_summary(&simulation);
    assert_near(named(&summary, "data")->total.energy_j,
                named(&undisturbed, "data")->total.energy_j, 0);
    summary_free(&summary);
    summary_free(&undisturbed);
    simulation_free(&simulation);
    free(training.runs.items);
}

static void expect_unresolved(struct simulation simulation)
{
    struct summary summary = whole_run(simulation, "step");
    for (int i = 0; i < simulation.training->phase_count; i++)
        expect_phase(&summary, simulation.training, i, WINDOW_UNRESOLVED, INFINITY);
    size_t brief_notes = 0;
    for (size_t i = 0; i < summary.notes.list.count; i++) {
        const struct note *note = &summary.notes.list.items[i];
        brief_notes += strcmp(note->code, "windows_brief") == 0 &&
                       strstr(note->text, "\"data\", \"forward\", \"backward\", \"update\" are");
    }
    assert_int_equal(brief_notes, 1);
    summary_free(&summary);
}

static void what_cannot_be_told_is_unresolved(void **state)
{
    (void)state;
    struct training training = loop_of(60);
    struct simulation stuck = started(A100, &training);
    stuck.faults = (struct faults){.false_power_w = 420, .false_from_s = 1};
    expect_unresolved(stuck);

    replan(&training, 1);
    expect_unresolved(started(H100, &training));

    training.length_spread = 0;
    training.phases[2].length_s = 0.038; /* which makes the step 100 ms */
    replan(&training, 60);
    for (enum card card = H100; card <= T4; card++) {
        struct simulation in_step = started(card, &training);
        in_step.period_s = 0.1;
        expect_unresolved(in_step);
    }
    free(training.runs.items);
}

static void mark_at(struct simulation *simulation, enum mark_type type, const char *name,
                    double begin_s, double end_s)
{
    simulation_mark(simulation, (struct mark){type, name, .begin_ns = simulated_ns(begin_s),
                                              .end_ns = simulated_ns(end_s)});
}

static void window_at(struct simulation *simulation, const char *name, double begin_s, double end_s)
{
    mark_at(simulation, MARK_BEGIN, name, begin_s, 0);
    mark_at(simulation, MARK_END, name, begin_s, end_s);
}

static void names_that_never_repeat_leave_room_for_those_that_do(void **state)
{
    (void)state;
    struct training training = loop_of(60);
    struct simulation simulation = started(H100, &training);
    simulation_start(&simulation);
    for (int i = 0; i < 200; i++) {
        char name[32];
        snprintf(name, sizeof name, "load shard %d", i);
        window_at(&simulation, name, 0.005 * i, 0.005 * (i + 1));
    }
    simulation_train(&simulation, "step", INFINITY);
    simulation_stop(&simulation, 65);
    struct summary summary = simulation_summary(&simulation);
    expect_fit(&summary, &training);
    summary_free(&summary);
    simulation_free(&simulation);
    free(training.runs.items);
}

/* More epochs than there are slots or states for, and the last ones draw less. */
static void a_long_window_keeps_its_own_power(void **state)
{
    (void)state;
    for (int epochs = 2; epochs <= 12; epochs += 10) {
        struct training training = loop_of(0.1);
        training.change_s = IDLE_S + 45;
        training.change[1] = training.change[2] = -0.4;
        replan(&training, 60);
        struct simulation simulation = started(H100, &training);
        simulation_start(&simulation);
        simulation_run_to(&simulation, IDLE_S);
        char names[12][16];
        double true_j[12];
        for (int i = 0; i < epochs; i++) {
            double begin_s = simulation.now_s;
            snprintf(names[i], sizeof names[i], "epoch %d", i);
            mark_at(&simulation, MARK_BEGIN, names[i], begin_s, 0);
            simulation_train(&simulation, "step", IDLE_S + 60.0 * (i + 1) / epochs);
            mark_at(&simulation, MARK_END, names[i], begin_s, simulation.now_s);
            true_j[i] = training_energy_j(&training, begin_s, simulation.now_s);
        }
        simulation_stop(&simulation, 65);
        struct summary summary = simulation_summary(&simulation);
        assert_int_equal(named(&summary, "backward")->method, WINDOW_FIT);
        for (int i = 0; i < epochs; i++) {
            const struct total *total = &named(&summary, names[i])->total;
            assert_near(total->energy_j, true_j[i], fmin(total->uncertainty_j, 0.05 * true_j[i]));
        }
        summary_free(&summary);
        simulation_free(&simulation);
        free(training.runs.items);
    }
}

/* Another thread's windows begin inside the phases, and draw nothing. */
static void windows_of_another_thread_do_not_blur_the_phases(void **state)
{
    (void)state;
    struct training training = loop_of(60);
    struct simulation simulation = started(H100, &training);
    simulation_start(&simulation);
    for (int i = 0; i < 200; i++)
        window_at(&simulation, "prefetch", IDLE_S + 0.293 * i, IDLE_S + 0.293 * i + 0.11);
    simulation_train(&simulation, "step", INFINITY);
    simulation_stop(&simulation, 65);
    struct summary summary = simulation_summary(&simulation);
    expect_fit(&summary, &training);
    summary_free(&summary);
    simulation_free(&simulation);
    free(training.runs.items);
}

static void unmarked_work_is_told_from_pauses(void **state)
{
    (void)state;
    struct training training = {
        {{"data", 0.03, 300}, {NULL, 0.005, 70}, {"backward", 0.07, 400}, {NULL, 0.3, 600}},
        4,
        0.08,
        .idle_w = 70};
    replan(&training, 120);
    struct summary summary = whole_run(started(H100, &training), NULL);
    expect_phase(&summary, &training, 0, WINDOW_FIT, 0.02);
    expect_phase(&summary, &training, 2, WINDOW_FIT, 0.02);
    summary_free(&summary);
    free(training.runs.items);
}

static void binned_windows_are_not_taken_for_pauses(void **state)
{
    (void)state;
    struct training training = loop_of(60);
    struct simulation simulation = started(H100, &training);
    simulation_start(&simulation);
    for (size_t i = 0; i < training.runs.count; i++) {
        const struct phase_run *run = &training.runs.items[i];
        simulation_run_to(&simulation, run->end_s);
        struct mark bin = {MARK_BIN, "kernel", .begin_ns = simulated_ns(run->begin_s),
                           simulated_ns(run->end_s), 500};
        bin.busy_ns = bin.end_ns - bin.begin_ns;
        if (run->phase == 2)
            simulation_mark(&simulation, bin);
        else
            window_at(&simulation, phase_names[run->phase], run->begin_s, run->end_s);
    }
    simulation_stop(&simulation, 65);
    struct summary summary = simulation_summary(&simulation);
    double sum_j = summary.outside_windows.energy_j;
    for (size_t i = 0; i < summary.windows.count; i++)
        sum_j += summary.windows.items[i].total.energy_j;
    assert_near(sum_j, summary.total.energy_j, 1e-3);
    summary_free(&summary);
    simulation_free(&simulation);
    free(training.runs.items);
}

static void a_parent_holds_every_window_of_its_child(void **state)
{
    (void)state;
    struct simulation simulation = {T4, .load = steady(100)};
    simulation_start(&simulation);
    window_at(&simulation, "job", 1, 20);
    window_at(&simulation, "train", 2, 10);
    window_at(&simulation, "test", 10, 19);
    window_at(&simulation, "backward", 4, 10);
    window_at(&simulation, "forward", 3, 4);
    window_at(&simulation, "forward", 11, 12);
    window_at(&simulation, "upload", 18, 22);
    simulation_stop(&simulation, 25);
    struct summary summary = simulation_summary(&simulation);
    assert_null(named(&summary, "job")->parent);
    assert_null(named(&summary, "upload")->parent);
    assert_string_equal(named(&summary, "test")->parent, "job");
    assert_string_equal(named(&summary, "forward")->parent, "job");
    assert_string_equal(named(&summary, "backward")->parent, "train");
    assert_near(summary.outside_windows.duration_s, 4, 1e-9);
    assert_near(summary.outside_windows.energy_j, 400, 1e-3);
    summary_free(&summary);
    simulation_free(&simulation);
}

static void hours_of_steps_stay_small_and_right(void **state)
{
    (void)state;
    const double hour_s = 3600;
    struct training training = loop_of(3 * hour_s);
    struct simulation simulation = started(H100, &training);
    simulation.period_s = 0.100005; /* as far off as a crystal is */
    simulation_start(&simulation);
    simulation_train(&simulation, "step", hour_s);
    size_t after_an_hour_bytes = mallinfo2().uordblks + mallinfo2().hblkhd;
    simulation_train(&simulation, "step", INFINITY);
    assert_true(mallinfo2().uordblks + mallinfo2().hblkhd <= after_an_hour_bytes + (1 << 20));
    struct summary summary = simulation_summary(&simulation);
    expect_fit(&summary, &training);
    summary_free(&summary);
    simulation_free(&simulation);
    free(training.runs.items);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_add_up_to_their_step_and_steps_to_the_run),
        cmocka_unit_test(one_marked_phase_is_told_from_the_rest),
        cmocka_unit_test(a_brief_phase_is_told_from_long_ones),
        cmocka_unit_test(live_figures_are_fitted_and_change_nothing),
        cmocka_unit_test(what_cannot_be_told_is_unresolved),
        cmocka_unit_test(names_that_never_repeat_leave_room_for_those_that_do),
        cmocka_unit_test(a_long_window_keeps_its_own_power),
        cmocka_unit_test(windows_of_another_thread_do_not_blur_the_phases),
        cmocka_unit_test(unmarked_work_is_told_from_pauses),
        cmocka_unit_test(binned_windows_are_not_taken_for_pauses),
        cmocka_unit_test(a_parent_holds_every_window_of_its_child),
        cmocka_unit_test(hours_of_steps_stay_small_and_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
