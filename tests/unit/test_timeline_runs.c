/* Whole runs on simulated cards, each at many phases of the sensor. */
#include "unit/check.h"
#include "unit/simulation.h"

#include "timeline/timeline.h"

#include <math.h>

#define SEEDS 40
#define LONG_S 1e6

struct outcome_of_run {
    struct figures figures;
    double true_j;
    bool complete;
    struct notes notes;
};

static struct outcome_of_run run(struct simulation simulation, double length_s)
{
    simulation_start(&simulation);
    simulation_stop(&simulation, length_s);
    struct summary summary = simulation_summary(&simulation);
    struct outcome_of_run outcome = {summary.channels.items[0].figures,
                                     true_energy_j(&simulation.load, 0, length_s),
                                     .complete = summary.complete};
    notes_add_all(&outcome.notes, &summary.channels.items[0].notes);
    notes_add_all(&outcome.notes, &summary.notes);
    summary_free(&summary);
    simulation_free(&simulation);
    return outcome;
}

struct expectation {
    double length_s, tolerance;
    enum method method; /* any, if METHOD_NONE */
    const char *note;
    bool load_ends_with_run;
};

static double varied(double value, uint64_t *random)
{
    return value * (1 + 0.2 * next_random(random));
}

static void expect_on_every_card(struct load load, struct faults faults,
                                 struct expectation expected)
{
    uint64_t random = 1;
    for (unsigned i = 0; i < 2 * (V100 + 1) * SEEDS; i++) {
        struct simulation simulation = {i / 2 % (V100 + 1), load, faults, i % 2, .seed = i};
        double length_s = varied(expected.length_s, &random);
        simulation.faults.freeze_at_s = varied(faults.freeze_at_s, &random);
        simulation.faults.dip_at_s = varied(faults.dip_at_s, &random);
        simulation.faults.reset_at_s = varied(faults.reset_at_s, &random);
        if (expected.load_ends_with_run)
            simulation.load.until_s = length_s;
        struct outcome_of_run outcome = run(simulation, length_s);
        assert_near(outcome.figures.energy_j, outcome.true_j, expected.tolerance * outcome.true_j);
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        assert_true(outcome.complete);
        if (expected.method)
            assert_int_equal(outcome.figures.method, expected.method);
        if (expected.note)
            assert_true(notes_have_named(&outcome.notes, expected.note));
        notes_free(&outcome.notes);
    }
}

static void expect_steady(struct faults faults, double tolerance, enum method method,
                          const char *note)
{
    expect_on_every_card(steady(200), faults,
                         (struct expectation){5, tolerance, method, .note = note});
}

static void steady_load_with_any_counter(void **state)
{
    (void)state;
    expect_steady((struct faults){0}, 0.01, METHOD_COUNTER, NULL);
    expect_steady((struct faults){.counter_range_j = 450}, 0.01, METHOD_COUNTER, NULL);
    expect_steady((struct faults){.no_counter = true}, 0.01, METHOD_POWER, NULL);
    expect_steady((struct faults){.stuck = true}, 0.01, METHOD_POWER, "counter_stuck");
    expect_steady((struct faults){.counter_scale = 0.001}, 0.01, METHOD_POWER, "counter_stuck");
    expect_steady((struct faults){.counter_scale = 1000}, 0.01, METHOD_NONE, "counter_reset");
}

static void counter_fails_midway(void **state)
{
    (void)state;
    expect_steady((struct faults){.freeze_at_s = 0.4}, 0.02, METHOD_NONE, "counter_stuck");
    expect_steady((struct faults){.freeze_at_s = 2.7}, 0.02, METHOD_MIXED, "counter_stuck");
    expect_steady((struct faults){.freeze_at_s = 2}, 0.02, METHOD_MIXED, "counter_stuck");
    expect_steady((struct faults){.freeze_at_s = 1.2, .thaw_at_s = 3.5}, 0.02, METHOD_MIXED, NULL);
    expect_steady((struct faults){.reset_at_s = 2}, 0.02, METHOD_MIXED, "counter_reset");
    static const double dips_j[] = {45, 150, 1000};
    for (size_t i = 0; i < COUNT_OF(dips_j); i++) {
        struct faults faults = {.dip_at_s = 1.5, .dip_j = dips_j[i]};
        expect_steady(faults, 0.02, METHOD_MIXED, NULL);
        faults.dip_until_s = 3.5;
        expect_steady(faults, 0.02, METHOD_MIXED, NULL);
    }
}

static void reads_cost_the_counter_energy(void **state)
{
    (void)state;
    expect_steady((struct faults){.read_loss_s = 0.01}, 0.02, METHOD_NONE, NULL);
    struct simulation simulation = {H100, steady(200), {.read_loss_s = 0.01}, .windows = true};
    simulation_start(&simulation);
    simulation_run_to(&simulation, 6);
    assert_true(simulation.demand.instant_forbidden);
    simulation_free(&simulation);
}

static void a_swinging_load_does_not_hide_that_loss(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 10 * SEEDS; seed++) {
        uint64_t random = seed;
        double period_s = 0.7 + 4 * next_random(&random);
        struct load load = {100, 500, period_s, period_s / 2, 0, LONG_S};
        struct outcome_of_run outcome = run(
            (struct simulation){
                seed % 2 ? H100 : RTX3090, load, {.read_loss_s = 0.01}, true, .seed = seed},
            varied(10, &random));
        assert_true(notes_have_named(&outcome.notes, "counter_disagrees"));
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        assert_near(outcome.figures.energy_j, outcome.true_j, 0.1 * outcome.true_j);
        notes_free(&outcome.notes);
    }
}

static void wild_reading_is_dropped(void **state)
{
    (void)state;
    struct outcome_of_run outcome =
        run((struct simulation){T4, steady(52), .faults = {.no_counter = true, .wild_at_s = 1}}, 2);
    assert_near(outcome.figures.energy_j, 104, 0.01);
    assert_near(outcome.figures.peak_power_w, 52, 0.01);
    assert_true(outcome.complete && notes_have_named(&outcome.notes, "impossible_readings"));
    notes_free(&outcome.notes);
}

static void short_command_under_steady_load(void **state)
{
    (void)state;
    expect_on_every_card(steady(200), (struct faults){0},
                         (struct expectation){0.05, 0.02, .note = "too_short"});
}

static void load_starts_and_ends_with_the_command(void **state)
{
    (void)state;
    struct load load = {100, 500, LONG_S, LONG_S, 0.002, LONG_S};
    struct expectation expected = {5, 0.02, .load_ends_with_run = true};
    expect_on_every_card(load, (struct faults){0}, expected);
    expect_on_every_card(load, (struct faults){.no_counter = true}, expected);
}

static void load_aliases_the_power_sensor(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 5 * SEEDS; seed++) {
        struct load load = {60, 400, seed % 2 ? 0.1 : 0.101, 0.05, 0.03, LONG_S};
        struct outcome_of_run outcome = run(
            (struct simulation){seed % 5, load, .windows = seed % 3, .seed = seed, .period_s = 0.1},
            60);
        assert_near(outcome.figures.energy_j, outcome.true_j, 0.01 * outcome.true_j);
        notes_free(&outcome.notes);
    }
}

/* One late read catches an extra update: the counter then seems to agree, and next to dip. */
static void late_reads_do_not_turn_an_alias_against_the_counter(void **state)
{
    (void)state;
    struct load load = {100, 400, 0.1, 0.05, -1, LONG_S};
    for (unsigned seed = 0; seed < 25 * SEEDS; seed++) {
        struct outcome_of_run outcome = run(
            (struct simulation){A100, load, .seed = seed, .period_s = 0.1, .jitter_s = 0.05}, 60);
        assert_near(outcome.figures.energy_j, outcome.true_j, 0.01 * outcome.true_j);
        notes_free(&outcome.notes);
    }
}

static void disagreement_is_flagged_and_covered(void **state)
{
    (void)state;
    for (enum card card = H100; card <= V100; card++) {
        struct outcome_of_run outcome =
            run((struct simulation){card, steady(65), .faults.counter_scale = 37.0 / 65}, 10);
        assert_near(outcome.figures.counter_j, 370, 10);
        assert_near(outcome.figures.integrated_power_j, 650, 1);
        assert_near(outcome.figures.energy_j, 370, outcome.figures.uncertainty_j);
        assert_near(outcome.figures.energy_j, 650, outcome.figures.uncertainty_j);
        assert_true(notes_have_named(&outcome.notes, "counter_disagrees"));
        notes_free(&outcome.notes);
    }
}

static void normal_disagreement_is_no_fault(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct outcome_of_run outcome = run(
            (struct simulation){
                seed % 5, steady(200), {.counter_scale = 1.04}, seed % 2, 2, .seed = seed},
            100);
        assert_near(outcome.figures.energy_j, 20800, 100);
        assert_int_equal(outcome.notes.list.count, 0);
    }
}

static void lost_device_leaves_a_gap(void **state)
{
    (void)state;
    for (enum card card = H100; card <= V100; card++) {
        struct outcome_of_run outcome =
            run((struct simulation){card, steady(100), .faults.blackout_from_s = 1.05}, 2.1);
        assert_near(outcome.figures.energy_j, 105, 5);
        assert_near(outcome.figures.coverage, 0.5, 0.03);
        assert_near(outcome.figures.mean_power_w, 100, 1);
        assert_true(!outcome.complete && notes_have_named(&outcome.notes, "gap"));
        notes_free(&outcome.notes);
    }
}

/* The first averages after it still hold the load from before it ended. */
static void a_pause_casts_no_doubt_on_a_sound_counter(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 400; seed++) {
        double until_s = 10.08 + 0.005 * (seed % 3);
        struct faults pause = {.pause_from_s = 3, .pause_until_s = until_s};
        /* The load falls in the last moments of the pause. */
        struct load load = {100, 500, 4, 2, until_s - 14 - 0.001 * seed, LONG_S};
        struct simulation simulation = {seed % 5, load, pause, seed % 2, .seed = seed};
        struct outcome_of_run outcome = run(simulation, 20);
        for (size_t i = 0; i < outcome.notes.list.count; i++)
            assert_string_equal(outcome.notes.list.items[i].code, "gap_bridged");
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        notes_free(&outcome.notes);
    }
}

static void only_a_counter_bridges_a_gap(void **state)
{
    (void)state;
    struct load load = {100, 500, 7, 3, 0, LONG_S};
    struct faults pause = {.pause_from_s = 3, .pause_until_s = 63};
    expect_on_every_card(load, pause, (struct expectation){70, 0.01, .method = METHOD_COUNTER});
    expect_on_every_card(load, (struct faults){.blackout_from_s = 3, .blackout_until_s = 23},
                         (struct expectation){30, 0.01, .method = METHOD_COUNTER});
    pause.no_counter = true;
    struct outcome_of_run outcome = run((struct simulation){T4, steady(100), .faults = pause}, 70);
    assert_near(outcome.figures.energy_j, 1000, 20);
    assert_false(outcome.complete);
    notes_free(&outcome.notes);
}

/* Under a changing load, these losses pass for staleness or for something that power missed. */
static void a_loss_too_small_to_see_is_within_the_uncertainty(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 200; seed++) {
        struct faults dip = {.dip_at_s = 4.5, .dip_j = seed};
        struct faults late_freeze = {.freeze_at_s = 9 + seed / 200.0};
        struct simulation simulation = {
            seed % 5, {100, 500, 2.3, 1.2, 0, LONG_S}, seed % 3 ? dip : late_freeze, .seed = seed};
        struct outcome_of_run outcome = run(simulation, 10);
        if (outcome.notes.list.count == 0)
            assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        notes_free(&outcome.notes);
    }
}

static void random_faults_are_covered_or_flagged(void **state)
{
    (void)state;
    uint64_t random = 2;
    unsigned unflagged = 0;
    for (unsigned seed = 0; seed < 2000; seed++) {
        double period_s = 0.3 + 5 * next_random(&random);
        struct simulation simulation = {
            seed % 5,
            {60 + 100 * next_random(&random), 160 + 400 * next_random(&random), period_s,
             period_s * next_random(&random), -10 * next_random(&random), LONG_S},
            .windows = seed % 2,
            .noise_w = 3 * next_random(&random),
            .seed = seed,
        };
        struct faults *faults = &simulation.faults;
        double *times[] = {&faults->freeze_at_s,     &faults->thaw_at_s,       &faults->reset_at_s,
                           &faults->dip_at_s,        &faults->dip_until_s,     &faults->wild_at_s,
                           &faults->blackout_from_s, &faults->blackout_until_s};
        for (size_t i = 0; i < COUNT_OF(times); i++)
            *times[i] = next_random(&random) < 0.25 ? 20 * next_random(&random) : 0;
        faults->dip_j = 2000 * next_random(&random);
        faults->read_loss_s = next_random(&random) < 0.1 ? 0.01 : 0;
        struct outcome_of_run outcome = run(simulation, 20);
        if (outcome.notes.list.count == 0) {
            assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
            unflagged++;
        }
        assert_false(outcome.figures.energy_j < 0);
        notes_free(&outcome.notes);
    }
    assert_true(unflagged > 400);
}

static void bursts_cast_no_doubt_on_a_sound_counter(void **state)
{
    (void)state;
    const double intervals_s[] = {0.1, 1, 5};
    uint64_t random = 1;
    for (unsigned i = 0; i < 6 * (V100 + 1) * SEEDS; i++) {
        struct load load = {
            90,  650,   1.3 + 2 * next_random(&random), 0.05 + 0.25 * next_random(&random),
            0.3, LONG_S};
        struct simulation simulation = {i / 6 % (V100 + 1), load, .windows = i % 2, .seed = i,
                                        .interval_s = intervals_s[i % 3]};
        struct outcome_of_run outcome = run(simulation, varied(20, &random));
        if (outcome.notes.list.count > 0)
            fail_msg("case %u: %s", i, outcome.notes.list.items[0].text);
        assert_int_equal(outcome.figures.method, METHOD_COUNTER);
    }
}

static void sparse_power_with_no_counter_is_flagged(void **state)
{
    (void)state;
    const double intervals_s[] = {0.1, 1, 5};
    for (size_t i = 0; i < COUNT_OF(intervals_s); i++) {
        struct simulation simulation = {T4, steady(60), .faults.no_counter = true,
                                        .interval_s = intervals_s[i]};
        struct outcome_of_run outcome = run(simulation, 30);
        assert_int_equal(notes_have_named(&outcome.notes, "part_time_sensor"), i > 0);
        notes_free(&outcome.notes);
    }
}

/* The last two readings of a run can be a moment apart, and the counter 10 ms old in either. */
static void a_moment_convicts_no_counter(void **state)
{
    (void)state;
    const struct channel channel = {
        .quantities = BIT(POWER_W) | BIT(COUNTER_J), .counter_period_s = 0.001, .max_step_s = 1.5};
    for (int apart_ms = 2; apart_ms < 20; apart_ms++) {
        for (int last_is_stale = 0; last_is_stale < 2; last_is_stale++) {
            struct timeline *timeline = timeline_new(&channel);
            for (int i = 0; i <= 31; i++) {
                double time_s = i <= 30 ? 0.1 * i : 3 + apart_ms / 1000.0;
                double stale_s = i == 30 + last_is_stale ? fmin(0.01, apart_ms / 1000.0) : 0;
                struct sample sample = {.time_ns = simulated_ns(time_s)};
                sample_set(&sample, POWER_W, 200);
                if (i % 10 == 0 || i == 31)
                    sample_set(&sample, COUNTER_J, 200 * (time_s - stale_s));
                timeline_add(timeline, &sample);
            }
            for (int cause = 0; cause < COUNTER_STATE_COUNT; cause++)
                assert_near(timeline_findings(timeline)->rejected_s[cause], 0, 0);
            timeline_free(timeline);
        }
    }
}

/* As an AMD table would, if the firmware were late with it. Its counter is read at every tick. */
static void a_counter_that_stalls_briefly_and_catches_up_is_no_fault(void **state)
{
    (void)state;
    const struct channel channel = {
        .quantities = BIT(POWER_W) | BIT(COUNTER_J), .counter_period_s = 0.001, .max_step_s = 1.5};
    for (int stall_ms = 100; stall_ms < 2000; stall_ms += 100) {
        struct timeline *timeline = timeline_new(&channel);
        for (int time_ms = 0; time_ms <= 5000; time_ms += 100) {
            bool stalled = time_ms > 2050 && time_ms < 2050 + stall_ms;
            struct sample sample = {.time_ns = simulated_ns(time_ms / 1000.0)};
            sample_set(&sample, POWER_W, 200);
            sample_set(&sample, COUNTER_J, 0.2 * (stalled ? 2050 : time_ms));
            timeline_add(timeline, &sample);
        }
        const struct findings *findings = timeline_findings(timeline);
        for (int cause = 0; stall_ms <= 1000 && cause < COUNTER_STATE_COUNT; cause++)
            assert_near(findings->rejected_s[cause], 0, 0);
        if (stall_ms > 1200)
            assert_true(findings->rejected_s[COUNTER_STUCK] > 0);
        struct tally tally = timeline_measure(timeline, simulated_ns(0), simulated_ns(5));
        assert_near(tally.curve[CURVE_ENERGY_J], 1000, 10);
        timeline_free(timeline);
    }
}

/* A second is only one update of such a counter, so it is given three. */
static void a_slow_counter_may_miss_two_updates(void **state)
{
    (void)state;
    const struct channel channel = {
        .quantities = BIT(POWER_W) | BIT(COUNTER_J), .counter_period_s = 1, .max_step_s = 1.5};
    for (int missed = 1; missed <= 6; missed++) {
        struct timeline *timeline = timeline_new(&channel);
        for (int time_ms = 0; time_ms <= 15000; time_ms += 250) {
            int update = time_ms / 1000;
            struct sample sample = {.time_ns = simulated_ns(time_ms / 1000.0)};
            sample_set(&sample, POWER_W, 200);
            sample_set(&sample, COUNTER_J, 200 * (update > 3 && update <= 3 + missed ? 3 : update));
            timeline_add(timeline, &sample);
        }
        assert_int_equal(timeline_findings(timeline)->rejected_s[COUNTER_STUCK] > 0, missed > 2);
        timeline_free(timeline);
    }
}

/* As in a real recording, it shows 1,044 W for anything within half a step of 36 W. */
static void a_bmcs_uncertainty_covers_its_steps_over_a_long_run(void **state)
{
    (void)state;
    const int64_t second_ns = 1000000000;
    const struct channel bmc = {.kind = KIND_NODE,
                                .coarse = true,
                                .quantities = BIT(POWER_W),
                                .power.period_s = 1,
                                .max_step_s = 3};
    struct timeline *timeline = timeline_new(&bmc);
    for (int64_t time_s = 1; time_s < 700; time_s++) {
        struct sample sample = {.time_ns = time_s * second_ns};
        sample_set(&sample, POWER_W, 1044);
        timeline_add(timeline, &sample);
    }
    assert_true(timeline_uncertainty_j(timeline, 10 * second_ns, 610 * second_ns) > 18 * 600);
    timeline_free(timeline);
}

static void a_fast_counter_is_flagged_and_covered(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        double scale = 1.5 + 1.5 * seed / (SEEDS - 1);
        struct load load = {220, 400, 0.6, 0.3, 0, LONG_S};
        struct outcome_of_run outcome = run(
            (struct simulation){
                A100, load, {.counter_scale = scale}, seed % 2, .seed = seed, .limit_w = 400},
            20);
        assert_true(notes_have_named(&outcome.notes, "counter_disagrees"));
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        assert_near(outcome.figures.energy_j, outcome.figures.counter_j,
                    outcome.figures.uncertainty_j);
        assert_true(outcome.figures.mean_power_w < 1.25 * 400);
        notes_free(&outcome.notes);
    }
}

static void power_that_breaks_the_limit_is_blamed(void **state)
{
    (void)state;
    const struct faults faults[] = {
        {.false_power_w = 590, .false_from_s = 3, .false_until_s = 3.11},
        {.false_power_w = 590, .false_from_s = 3},
        {.false_power_w = 300, .false_from_s = 3}, /* possible for a moment, but not for long */
    };
    for (unsigned i = 0; i < COUNT_OF(faults) * SEEDS; i++) {
        struct simulation simulation = {i % 2 ? T4 : A100, steady(15), faults[i % COUNT_OF(faults)],
                                        .seed = i, .limit_w = 150};
        struct outcome_of_run outcome = run(simulation, 60);
        assert_near(outcome.figures.mean_power_w, 15, 0.5);
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        assert_true(notes_have_named(&outcome.notes, "impossible_readings"));
        assert_false(notes_have_named(&outcome.notes, "counter_disagrees"));
        notes_free(&outcome.notes);
    }
}

static void a_point_sample_does_not_overrule_the_counter(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct load load = {100, 400, 0.1, 0.05, -1, LONG_S};
        struct outcome_of_run outcome =
            run((struct simulation){CRAY, load, .seed = seed, .period_s = 0.1}, 30);
        assert_int_equal(outcome.figures.method, METHOD_COUNTER);
        assert_near(outcome.figures.energy_j, outcome.true_j, 0.01 * outcome.true_j);
        notes_free(&outcome.notes);
    }
}

static void a_stale_row_is_no_fault(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < 4 * SEEDS; seed++) {
        struct simulation simulation = {seed % 2 ? T4 : COUNTER_ALONE,
                                        steady(200),
                                        {.stale_share = 0.3},
                                        .seed = seed,
                                        .interval_s = seed % 4 < 2 ? 1 : 10};
        struct outcome_of_run outcome = run(simulation, 100);
        if (outcome.notes.list.count > 0)
            fail_msg("case %u: %s", seed, outcome.notes.list.items[0].text);
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
    }
}

/* Rows a second apart see a quarter of a tenth of the load, but enough of them tell its mean. */
static void sparse_power_checks_the_counter_over_the_whole_run(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct load load = {100, 500, 0.37, 0.2, 0, LONG_S};
        struct outcome_of_run outcome = run(
            (struct simulation){A100, load, {.counter_scale = 0.7}, .seed = seed, .interval_s = 1},
            600);
        assert_true(notes_have_named(&outcome.notes, "counter_disagrees"));
        assert_near(outcome.figures.energy_j, outcome.true_j, outcome.figures.uncertainty_j);
        notes_free(&outcome.notes);
    }
}

static void a_loss_that_begins_late_is_caught_as_soon(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS / 4; seed++) {
        struct simulation simulation = {
            H100, {100, 500, 1.7, 0.85, 0, LONG_S}, {.read_loss_s = 0.01}, .seed = seed};
        simulation_start(&simulation);
        simulation_run_to(&simulation, 1000);
        simulation.demand.instant = true;
        simulation_run_to(&simulation, 1020);
        assert_true(simulation.demand.instant_forbidden);
        simulation_free(&simulation);
    }
}

/* One dip, however deep, is not what reading instant power does to a counter. */
static void a_dip_does_not_stop_instant_reads(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct simulation simulation = {H100, steady(200),  {.dip_at_s = 1.5, .dip_j = 150},
                                        true, .seed = seed, .period_s = 0.1};
        simulation_start(&simulation);
        simulation_run_to(&simulation, 10);
        assert_false(simulation.demand.instant_forbidden);
        simulation_free(&simulation);
    }
}

static void a_reset_takes_back_nothing_that_the_counter_proved(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct load load = {60, 400, 0.1, 0.05, -1, LONG_S};
        struct outcome_of_run outcome = run(
            (struct simulation){
                H100, load, {.reset_at_s = 10.5}, true, .seed = seed, .period_s = 0.1},
            20);
        assert_near(outcome.figures.energy_j, outcome.true_j, 0.05 * outcome.true_j);
        notes_free(&outcome.notes);
    }
}

/* The first average holds it, and the counter's first interval does not. */
static void a_burst_before_the_start_casts_no_doubt(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct load load = {60, 650, 100, 0.2, -0.55 + 0.005 * seed, LONG_S};
        struct outcome_of_run outcome = run((struct simulation){H100, load, .seed = seed}, 5);
        assert_int_equal(outcome.notes.list.count, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steady_load_with_any_counter),
        cmocka_unit_test(counter_fails_midway),
        cmocka_unit_test(reads_cost_the_counter_energy),
        cmocka_unit_test(a_swinging_load_does_not_hide_that_loss),
        cmocka_unit_test(wild_reading_is_dropped),
        cmocka_unit_test(short_command_under_steady_load),
        cmocka_unit_test(load_starts_and_ends_with_the_command),
        cmocka_unit_test(load_aliases_the_power_sensor),
        cmocka_unit_test(late_reads_do_not_turn_an_alias_against_the_counter),
        cmocka_unit_test(disagreement_is_flagged_and_covered),
        cmocka_unit_test(normal_disagreement_is_no_fault),
        cmocka_unit_test(lost_device_leaves_a_gap),
        cmocka_unit_test(a_pause_casts_no_doubt_on_a_sound_counter),
        cmocka_unit_test(only_a_counter_bridges_a_gap),
        cmocka_unit_test(a_loss_too_small_to_see_is_within_the_uncertainty),
        cmocka_unit_test(random_faults_are_covered_or_flagged),
        cmocka_unit_test(bursts_cast_no_doubt_on_a_sound_counter),
        cmocka_unit_test(a_fast_counter_is_flagged_and_covered),
        cmocka_unit_test(power_that_breaks_the_limit_is_blamed),
        cmocka_unit_test(a_point_sample_does_not_overrule_the_counter),
        cmocka_unit_test(a_stale_row_is_no_fault),
        cmocka_unit_test(sparse_power_checks_the_counter_over_the_whole_run),
        cmocka_unit_test(a_loss_that_begins_late_is_caught_as_soon),
        cmocka_unit_test(a_dip_does_not_stop_instant_reads),
        cmocka_unit_test(a_reset_takes_back_nothing_that_the_counter_proved),
        cmocka_unit_test(a_burst_before_the_start_casts_no_doubt),
        cmocka_unit_test(a_moment_convicts_no_counter),
        cmocka_unit_test(a_counter_that_stalls_briefly_and_catches_up_is_no_fault),
        cmocka_unit_test(a_slow_counter_may_miss_two_updates),
        cmocka_unit_test(sparse_power_with_no_counter_is_flagged),
        cmocka_unit_test(a_bmcs_uncertainty_covers_its_steps_over_a_long_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
