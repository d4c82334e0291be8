/* The totals of a training loop's phases, for each sensor and condition. */
#include "grid.h"

#include <stdio.h>
#include <stdlib.h>

#define RUNS 100
#define LOOP_S 60.0
#define IDLE_S 3.0
#define LARGE_SHARE 0.2 /* of the step */
#define LARGE_ERROR 0.02
#define LARGE_UNCERTAINTY 0.05
#define RUNS_ON_TARGET 0.9

static const struct condition {
    const char *name;
    struct simulation differences;
    double power_spread, gap_share, forward_change;
    bool any_order;  /* any phase may be long or short, and busy or nearly idle */
    bool in_step;    /* the step lasts one update, and does not vary */
    bool has_target; /* beyond coverage */
} conditions[] = {
    {"clean", .has_target = true},
    {"any-order", .any_order = true, .has_target = true},
    {"noise", .differences.noise_w = 10},
    {"jitter", .differences.jitter_s = 0.04},
    {"mistimed", .differences = {.delay_s = 0.015, .window_scale = 0.6}},
    {"wider-window", .differences.window_scale = 2},
    {"interval-500", .differences.interval_s = 0.5},
    {"no-counter", .differences.faults.no_counter = true},
    {"uneven-power", .power_spread = 0.1},
    {"launch-gaps", .gap_share = 0.1},
    {"two-powers", .forward_change = -0.3},
    {"in-step", .in_step = true},
};

/* A loader that waits, two passes that compute, and an optimiser that moves memory. */
static struct training plan_training(const struct condition *condition, uint64_t *random)
{
    struct training training = {
        {{"data", 0.01, 90},
         {"forward", 0.025, 380},
         {"backward", 0.05, 450},
         {"update", 0.01, 220}},
        4,
        condition->in_step ? 0 : 0.08,
        condition->power_spread,
        condition->gap_share,
        IDLE_S + LOOP_S / 2,
        .change[1] = condition->forward_change,
        .idle_w = 70,
    };
    const double extra_s[] = {0.015, 0.025, 0.04, 0.015};
    double step_s = 0;
    for (int i = 0; i < training.phase_count; i++) {
        training.phases[i].length_s += extra_s[i] * next_random(random);
        training.phases[i].power_w *= 1 + 0.4 * next_random(random);
        if (condition->any_order) {
            training.phases[i].length_s = 0.01 + 0.08 * next_random(random);
            training.phases[i].power_w = 100 + 500 * next_random(random);
        }
        step_s += training.phases[i].length_s;
    }
    for (int i = 0; condition->in_step && i < training.phase_count; i++)
        training.phases[i].length_s *= 0.1 / step_s;
    training_run(&training, IDLE_S, IDLE_S + LOOP_S, *random);
    return training;
}

struct cell {
    struct score large, small;
    int fitted, unresolved, on_target;
};

static void add_run(struct cell *cell, enum card card, const struct condition *condition,
                    uint64_t seed)
{
    uint64_t random = seed;
    struct training training = plan_training(condition, &random);
    struct simulation simulation = condition->differences;
    simulation.card = card;
    simulation.windows = true;
    simulation.seed = ~seed;
    simulation.noise_w = fmax(simulation.noise_w, 2);
    simulation.period_s = seed % 2 || condition->in_step ? 0.1 : 0.1014;
    if (simulation.window_scale > 0)
        simulation.window_scale *= 0.75 + 0.5 * next_random(&random);
    simulation.training = &training;
    simulation_start(&simulation);
    simulation_train(&simulation, "step", INFINITY);
    simulation_stop(&simulation, LOOP_S + 2 * IDLE_S);
    struct summary summary = simulation_summary(&simulation);

    double true_j[MAX_PHASES] = {0};
    for (size_t i = 0; i < training.runs.count; i++) {
        const struct phase_run *run = &training.runs.items[i];
        true_j[run->phase] += training_energy_j(&training, run->begin_s, run->end_s);
    }
    bool on_target = true;
    for (int i = 0; i < training.phase_count; i++) {
        const struct window_summary *window = &summary.windows.items[i + 1];
        const struct total *total = &window->total;
        bool large = total->duration_s >= LARGE_SHARE * LOOP_S;
        double error = fabs(total->energy_j / true_j[i] - 1);
        score_add(large ? &cell->large : &cell->small, total->energy_j, total->uncertainty_j,
                  true_j[i]);
        on_target &= large ? error <= LARGE_ERROR &&
                                 total->uncertainty_j < LARGE_UNCERTAINTY * total->energy_j
                           : error <= (card == RTX3090 ? 0.25 : 0.08);
        cell->fitted += window->method == WINDOW_FIT;
        cell->unresolved += window->method == WINDOW_UNRESOLVED;
    }
    cell->on_target += on_target;
    summary_free(&summary);
    simulation_free(&simulation);
    free(training.runs.items);
}

static bool score_cell(const char *label, enum card card, const struct condition *condition)
{
    struct cell cell = {0};
    for (uint64_t seed = 0; seed < RUNS; seed++)
        add_run(&cell, card, condition, seed);
    bool covered = fmin(score_coverage(&cell.large), score_coverage(&cell.small)) >= LEAST_COVERAGE;
    bool close =
        !condition->has_target || card > RTX3090 || cell.on_target >= RUNS_ON_TARGET * RUNS;
    /* A known limit: a window longer than the period makes phases look nearer in power. */
    bool is_too_wide = card == RTX3090 && condition->differences.window_scale > 1;
    const char *miss = is_too_wide ? " uncovered, a known limit" : " UNCOVERED";
    int names = (int)(cell.large.errors.count + cell.small.errors.count);
    printf("%-30s", label);
    score_print(&cell.large);
    score_print(&cell.small);
    printf(" | %3d%% %9d%% %8d%%%s%s\n", 100 * cell.fitted / names, 100 * cell.unresolved / names,
           100 * cell.on_target / RUNS, covered ? "" : miss, close ? "" : " OFF TARGET");
    return (covered || is_too_wide) && close;
}

int score_phases(struct grid_options options)
{
    printf("%-30s | %-29s | %-29s | Names           Runs\n%-30s", "", "A fifth of the step or more",
           "Shorter phases", "Sensor and condition");
    score_print_heading();
    score_print_heading();
    printf(" |  fit unresolved on target\n");
    int missed = 0;
    for (size_t i = 0; i < sensor_case_count * COUNT_OF(conditions); i++) {
        const struct condition *condition = &conditions[i % COUNT_OF(conditions)];
        const struct sensor_case *sensor = &sensor_cases[i / COUNT_OF(conditions)];
        bool is_quick = sensor->card <= RTX3090 && (condition->has_target || condition->in_step);
        char label[64];
        snprintf(label, sizeof label, "%s loop %s", sensor->name, condition->name);
        if ((condition->differences.faults.no_counter && sensor->card == COUNTER_ALONE) ||
            (options.quick && !is_quick) || !strstr(label, options.only))
            continue;
        missed += !score_cell(label, sensor->card, condition);
    }
    printf("\n");
    return missed;
}
