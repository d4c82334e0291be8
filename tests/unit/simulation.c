#include "unit/simulation.h"

#include "base/clock.h"
#include "formats/recording/format.h"
#include "unit/check.h"

#include <math.h>

#define COUNTER_PERIOD_S 0.1
#define JITTER_S 0.002
#define FOR_EVER_S 1e7

static const struct timing timings[][2] = {
    [H100] = {{0.1, 1}, {0.1, 0.025}},
    [A100] = {{0.1, 0.025}},
    [RTX3090] = {{0.1, 1}, {0.1, 0.1}},
    [T4] = {{0.1, 0.1}},
    [V100] = {{0.02, 0.01}},
};

struct load steady(double power_w)
{
    return (struct load){power_w, power_w, 1, 1, 0, FOR_EVER_S};
}

double next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15); /* SplitMix64 */
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return (double)((bits ^ bits >> 31) >> 11) / 0x1p53;
}

static double time_high_s(const struct load *load, double time_s)
{
    double into_s = fmax(fmin(time_s, load->until_s) - load->from_s, 0);
    double periods = floor(into_s / load->period_s);
    return periods * load->high_s + fmin(into_s - periods * load->period_s, load->high_s);
}

double true_energy_j(const struct load *load, double begin_s, double end_s)
{
    return load->low_w * (end_s - begin_s) +
           (load->high_w - load->low_w) * (time_high_s(load, end_s) - time_high_s(load, begin_s));
}

int64_t simulated_ns(double time_s)
{
    return s_to_ns(SIMULATION_EPOCH_S + time_s);
}

static bool is_within(double time_s, double from_s, double until_s)
{
    return from_s > 0 && time_s >= from_s && (until_s == 0 || time_s < until_s);
}

/* Real periods are a little off their nominal length, so the phase drifts. */
static double last_update_s(const struct simulation *simulation, double nominal_s)
{
    double period_s = nominal_s * simulation->period_s / COUNTER_PERIOD_S;
    return simulation->phase_s +
           period_s * floor((simulation->now_s - simulation->phase_s) / period_s);
}

static double read_power_w(const struct simulation *simulation, struct timing timing)
{
    double update_s = last_update_s(simulation, timing.period_s);
    uint64_t state = (uint64_t)simulated_ns(update_s);
    return true_energy_j(&simulation->load, update_s - timing.window_s, update_s) /
               timing.window_s +
           simulation->noise_w * (2 * next_random(&state) - 1);
}

static double read_counter_j(const struct simulation *simulation)
{
    const struct faults *faults = &simulation->faults;
    double time_s = last_update_s(simulation, COUNTER_PERIOD_S);
    if (faults->no_counter || faults->stuck)
        return faults->stuck ? 5000 : NAN;
    if (is_within(time_s, faults->freeze_at_s, faults->thaw_at_s))
        time_s = faults->freeze_at_s;
    double since_s = is_within(time_s, faults->reset_at_s, 0) ? faults->reset_at_s : -100;
    double value_j = true_energy_j(&simulation->load, since_s, time_s) - simulation->lost_j;
    value_j *= faults->counter_scale > 0 ? faults->counter_scale : 1;
    value_j -= is_within(time_s, faults->dip_at_s, faults->dip_until_s) ? faults->dip_j : 0;
    return faults->counter_range_j > 0 ? fmod(value_j, faults->counter_range_j) : value_j;
}

static void take_event(void *self, const struct event *event)
{
    struct simulation *simulation = self;
    struct sink analysis = analysis_sink(simulation->analysis);
    analysis.take(analysis.self, event);
    if (simulation->copy.take)
        simulation->copy.take(simulation->copy.self, event);
}

static struct sink sink_of(struct simulation *simulation)
{
    return (struct sink){take_event, simulation};
}

static struct sample read_sensors(struct simulation *simulation, unsigned wanted)
{
    const struct faults *faults = &simulation->faults;
    double now_s = simulation->now_s;
    struct sample sample = {simulated_ns(now_s), wanted, .values[CLOCK_MHZ] = 1410};
    sample.values[POWER_W] = read_power_w(simulation, simulation->channel.power);
    if (wanted & BIT(INSTANT_POWER_W))
        sample.values[INSTANT_POWER_W] = read_power_w(simulation, simulation->channel.instant);
    sample.values[COUNTER_J] = read_counter_j(simulation);
    simulation->lost_j += __builtin_popcount(wanted & (BIT(INSTANT_POWER_W) | BIT(COUNTER_J))) *
                          true_energy_j(&simulation->load, now_s - faults->read_loss_s, now_s);
    if (is_within(now_s, faults->wild_at_s, 0) && wanted & BIT(POWER_W) && !simulation->was_wild) {
        sample.values[POWER_W] = 3.69e12;
        simulation->was_wild = true;
    }
    if (is_within(now_s, faults->blackout_from_s, faults->blackout_until_s))
        for (int i = 0; i < QUANTITY_COUNT; i++)
            sample.values[i] = NAN;
    sample_round(&sample);
    return sample;
}

static void tick(struct simulation *simulation, bool full)
{
    const struct faults *faults = &simulation->faults;
    if (is_within(simulation->now_s, faults->pause_from_s, faults->pause_until_s)) {
        /* A process that is continued finds every read overdue. */
        simulation->schedule.next_tick_ns = simulated_ns(faults->pause_until_s);
        return;
    }
    simulation->demand.full = full;
    unsigned wanted = schedule_take(&simulation->schedule, &simulation->channel, simulation->demand,
                                    simulated_ns(simulation->now_s));
    if (!wanted)
        return;
    struct sample sample = read_sensors(simulation, wanted);
    emit_sample(sink_of(simulation), 0, &sample);
    struct advice advice = analysis_advice(simulation->analysis, 0);
    simulation->demand.instant |=
        advice.counter_useless && simulation->channel.instant.period_s > 0;
    simulation->demand.instant_forbidden = advice.counter_disturbed;
}

void simulation_start(struct simulation *simulation)
{
    const struct timing *timing = timings[simulation->card];
    simulation->channel = (struct channel){
        .id = "nvidia:0",
        .uid = "GPU-1",
        .quantities = BIT(POWER_W) | BIT(COUNTER_J) | BIT(CLOCK_MHZ) |
                      (timing[1].period_s > 0 ? BIT(INSTANT_POWER_W) : 0),
        .power = timing[0],
        .instant = timing[1],
        .counter_period_s = COUNTER_PERIOD_S,
        .counter_range_j = simulation->faults.counter_range_j,
        .rated_power_w = 700,
    };
    double interval_s = simulation->interval_s > 0 ? simulation->interval_s : DEFAULT_INTERVAL_S;
    simulation->channel.max_step_s = schedule_max_step_s(&simulation->channel, interval_s, 0);
    simulation->phase_s = COUNTER_PERIOD_S * next_random(&simulation->seed);
    if (simulation->period_s == 0)
        simulation->period_s = next_random(&simulation->seed) < 0.5 ? 0.1 : 0.1012;
    simulation->now_s = -0.001;
    simulation->schedule = schedule_new(simulated_ns(simulation->now_s), 0);
    simulation->demand = (struct demand){s_to_ns(interval_s), .instant = simulation->windows};
    simulation->analysis = analysis_new(&(struct analysis_options){0});
    assert_non_null(simulation->analysis);
    emit_origin(sink_of(simulation), &(struct origin){.host = "node", .job = "job", .rank = -1});
    emit_channel(sink_of(simulation), 0, &simulation->channel);
    tick(simulation, true);
    emit_start(sink_of(simulation), simulated_ns(0));
}

void simulation_run_to(struct simulation *simulation, double time_s)
{
    for (;;) {
        double next_s = ns_to_s(simulation->schedule.next_tick_ns) - SIMULATION_EPOCH_S + 1e-5 +
                        JITTER_S * next_random(&simulation->seed);
        if (next_s >= time_s)
            break;
        simulation->now_s = fmax(next_s, simulation->now_s + 1e-5);
        tick(simulation, false);
    }
    simulation->now_s = fmax(time_s, simulation->now_s);
}

void simulation_mark(struct simulation *simulation, struct mark mark)
{
    mark.channels = channel_set_first(1);
    emit_mark(sink_of(simulation), &mark);
}

void simulation_stop(struct simulation *simulation, double time_s)
{
    simulation_run_to(simulation, time_s + 0.0002);
    tick(simulation, true);
    if (time_s > 0.5) {
        simulation_run_to(simulation, time_s + 1.5 * COUNTER_PERIOD_S);
        tick(simulation, true);
    }
    emit_stop(sink_of(simulation), simulated_ns(time_s), (struct outcome){0});
    analysis_finish(simulation->analysis);
}

void simulation_free(struct simulation *simulation)
{
    analysis_free(simulation->analysis);
}

struct figures simulation_window(struct simulation *simulation, double begin_s, double end_s)
{
    struct mark mark = {MARK_END, NULL, channel_set_first(1), simulated_ns(begin_s),
                        .end_ns = simulated_ns(end_s)};
    struct summary summary;
    summary_init(&summary);
    assert_true(analysis_summarise_window(simulation->analysis, &mark, &summary));
    struct figures figures = summary.channels.items[0].figures;
    summary_free(&summary);
    return figures;
}

struct summary simulation_summary(struct simulation *simulation)
{
    struct summary summary;
    summary_init(&summary);
    assert_true(
        analysis_summarise(simulation->analysis, simulated_ns(simulation->now_s), &summary));
    return summary;
}
