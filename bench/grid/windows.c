/* Whole runs and single windows, for each sensor, load and condition. */
#include "grid.h"

#include <stdio.h>
#include <stdlib.h>

#define RUNS 100
#define WINDOWS_PER_RUN 12
#define RUN_S 20.0
#define FOR_EVER_S 1e6
/* One cell in this many is in the quick subset. It is prime, so that it crosses every axis. */
#define QUICK_STRIDE 11
#define MOST_FALSE_ALARMS 0.02

enum load_case {
    STEADY,
    STEPS,
    BURSTS,
    PHASES,
    ALIASING,
    LOAD_COUNT
};

static const char *const load_names[] = {"steady", "steps", "bursts", "phases", "aliasing"};

static const struct condition {
    const char *name;
    struct simulation differences;
    bool no_windows;
    bool is_fault, needs_power, only_nvidia;
} conditions[] = {
    {.name = "clean"},
    {"noise", .differences.noise_w = 10},
    {"jitter", .differences.jitter_s = 0.04},
    {"mistimed", .differences = {.delay_s = 0.015, .window_scale = 0.6}},
    {"no-windows", .no_windows = true},
    {"interval-500", .differences.interval_s = 0.5},
    {"stale-rows", .differences.faults.stale_share = 0.2},
    {"no-counter", .differences.faults.no_counter = true, .needs_power = true},
    {"freeze", .differences.faults.freeze_at_s = 10, .is_fault = true, .needs_power = true},
    {"reset", .differences.faults.reset_at_s = 10, .is_fault = true, .needs_power = true},
    {"lossy-reads", .differences.faults.read_loss_s = 0.01, .is_fault = true, .only_nvidia = true},
    {"fast-counter", .differences.faults.counter_scale = 2, .is_fault = true, .needs_power = true},
    {"false-power",
     .differences = {.faults = {.false_power_w = 2400, .false_from_s = 10}, .limit_w = 700},
     .is_fault = true, .needs_power = true},
};

static double between(double low, double high, uint64_t *random)
{
    return low + (high - low) * next_random(random);
}

static void set_load(struct simulation *simulation, struct training *training, enum load_case kind,
                     uint64_t *random)
{
    double low_w = between(60, 150, random);
    double high_w = between(300, 650, random);
    double from_s = between(-10, -5, random);
    double period_s = kind == STEPS    ? between(0.6, 6, random)
                      : kind == BURSTS ? between(1.3, 3.3, random)
                                       : between(0.097, 0.104, random);
    double high_s = kind == BURSTS ? between(0.03, 0.3, random) : period_s / 2;
    simulation->load = (struct load){low_w, high_w, period_s, high_s, from_s, FOR_EVER_S};
    if (kind == STEADY)
        simulation->load = steady(high_w);
    if (kind != PHASES)
        return;
    *training = (struct training){.phase_count = 4, .length_spread = 0.08};
    for (int i = 0; i < training->phase_count; i++) {
        training->phases[i].length_s = between(0.01, 0.09, random);
        training->phases[i].power_w = between(low_w, high_w, random);
    }
    training_run(training, from_s, 2 * RUN_S, *random);
    simulation->training = training;
}

/* Of bursts, every other window holds one, since those are the hard ones. */
static void add_window(struct score *score, struct simulation *simulation, enum load_case kind,
                       double length_s, uint64_t *random)
{
    double begin_s = between(0, RUN_S - length_s, random);
    if (kind == BURSTS && next_random(random) < 0.5) {
        const struct load *load = &simulation->load;
        double burst_s = begin_s - fmod(begin_s - load->from_s, load->period_s);
        begin_s = fmax(burst_s - between(0, length_s, random), 0);
    }
    struct figures figures = simulation_window(simulation, begin_s, begin_s + length_s);
    score_add(score, figures.energy_j, figures.uncertainty_j,
              simulated_energy_j(simulation, begin_s, begin_s + length_s));
}

struct cell {
    struct score run, second, brief;
    int alarms, warnings;
};

static bool blames_a_sensor(const struct notes *notes)
{
    static const char *const codes[] = {"counter_stuck", "counter_reset", "counter_disagrees",
                                        "counter_disturbed", "impossible_readings"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (notes_have_named(notes, codes[i]))
            return true;
    return false;
}

static void add_run(struct cell *cell, enum card card, enum load_case kind,
                    const struct condition *condition, uint64_t seed)
{
    uint64_t random = seed;
    struct simulation simulation = condition->differences;
    struct training training = {0};
    simulation.card = card;
    simulation.windows = !condition->no_windows;
    simulation.seed = ~seed;
    simulation.noise_w = fmax(simulation.noise_w, 1);
    simulation.period_s = seed % 2 ? between(0.09999, 0.10001, &random) : 0.1014;
    simulation.faults.freeze_at_s *= between(0.5, 1.5, &random);
    simulation.faults.reset_at_s *= between(0.5, 1.5, &random);
    set_load(&simulation, &training, kind, &random);
    double length_s = RUN_S + next_random(&random);
    simulation_start(&simulation);
    simulation_stop(&simulation, length_s);

    struct summary summary = simulation_summary(&simulation);
    score_add(&cell->run, summary.total.energy_j, summary.total.uncertainty_j,
              simulated_energy_j(&simulation, 0, length_s));
    cell->alarms += blames_a_sensor(&summary.channels.items[0].notes);
    cell->warnings += notes_have_named(&summary.channels.items[0].notes, "part_time_sensor");
    for (int i = 0; i < WINDOWS_PER_RUN; i++) {
        add_window(&cell->second, &simulation, kind, between(0.5, 2, &random), &random);
        add_window(&cell->brief, &simulation, kind, between(0.02, 0.4, &random), &random);
    }
    summary_free(&summary);
    simulation_free(&simulation);
    free(training.runs.items);
}

static bool score_cell(const char *label, enum card card, enum load_case kind,
                       const struct condition *condition)
{
    struct cell cell = {0};
    for (uint64_t seed = 0; seed < RUNS; seed++)
        add_run(&cell, card, kind, condition, seed + UINT64_C(1000) * kind);
    double coverage = fmin(score_coverage(&cell.run),
                           fmin(score_coverage(&cell.second), score_coverage(&cell.brief)));
    /* Readings in step with a load are those of a steady one, so only a note can be asked for. */
    bool is_blind = kind == ALIASING && condition->differences.faults.no_counter &&
                    (card == A100 || card == CRAY);
    bool is_honest = is_blind ? cell.warnings == RUNS : coverage >= LEAST_COVERAGE;
    /* Under aliasing the two sensors do disagree, and nothing tells which of them is right. */
    bool false_alarms =
        !condition->is_fault && kind != ALIASING && cell.alarms > MOST_FALSE_ALARMS * RUNS;
    printf("%-30s", label);
    score_print(&cell.run);
    score_print(&cell.second);
    score_print(&cell.brief);
    printf(" | %4d%%%s%s\n", 100 * cell.alarms / RUNS,
           !is_honest ? " UNCOVERED"
           : is_blind ? " blind, with a note"
                      : "",
           false_alarms ? " FALSE ALARMS" : "");
    return is_honest && !false_alarms;
}

int score_windows(struct grid_options options)
{
    printf("%-30s | %-29s | %-29s | %-29s | Fault\n%-30s", "", "The whole run",
           "Windows of 0.5 to 2 s", "Windows of 20 to 400 ms", "Sensor, load and condition");
    for (int i = 0; i < 3; i++)
        score_print_heading();
    printf(" | noted\n");
    int missed = 0;
    for (size_t i = 0; i < sensor_case_count * LOAD_COUNT * COUNT_OF(conditions); i++) {
        const struct condition *condition = &conditions[i % COUNT_OF(conditions)];
        enum load_case kind = i / COUNT_OF(conditions) % LOAD_COUNT;
        const struct sensor_case *sensor = &sensor_cases[i / COUNT_OF(conditions) / LOAD_COUNT];
        char label[64];
        snprintf(label, sizeof label, "%s %s %s", sensor->name, load_names[kind], condition->name);
        if ((condition->needs_power && sensor->card == COUNTER_ALONE) ||
            (condition->only_nvidia && sensor->card > V100) ||
            (options.quick && i % QUICK_STRIDE != 0) || !strstr(label, options.only))
            continue;
        missed += !score_cell(label, sensor->card, kind, condition);
    }
    printf("\n");
    return missed;
}
