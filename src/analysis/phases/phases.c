#include "analysis/phases/phases.h"

#include "base/clock.h"

#include <stdlib.h>

/* Further from any mark than this, the curve no longer mixes a visit with its neighbours. */
#define NEAR_MARK_S 0.25
#define LONGEST_PAUSE_S 0.05
/* The usual power reading stands in once instant power has not been read for this long. */
#define INSTANT_PATIENCE_S 1.5
/* A reading that covers more than this says little about any window that needs a fit. */
#define LONGEST_READING_S 1.5
/* A few minutes of readings already make the fit as sure as it gets. */
#define READINGS_PER_STRIDE 2000
#define LONGEST_STRIDE 17
/* The first readings wait until the times of the updates are well known, and then catch up. */
#define FIRST_WAIT_S 60.0
#define MOST_WAITING_VISITS 20000

static double seconds(const struct phases *phases, int64_t time_ns)
{
    return ns_to_s(time_ns - phases->origin_ns);
}

static struct tally measure(const struct phases *phases, double begin_s, double end_s)
{
    return timeline_measure(phases->timeline, phases->origin_ns + s_to_ns(begin_s),
                            phases->origin_ns + s_to_ns(end_s));
}

struct tally phases_measure_whole(const struct phases *phases)
{
    return isnan(phases->first_mark_s) ? (struct tally){0}
                                       : measure(phases, phases->first_mark_s, phases->last_mark_s);
}

struct phases *phases_new(struct timeline *timeline, int64_t origin_ns)
{
    const struct channel *channel = timeline_channel(timeline);
    struct phases *phases = malloc(sizeof *phases);
    if (!phases)
        return NULL;
    *phases = (struct phases){
        timeline,
        origin_ns,
        .updates = {update_times_new(channel->power.period_s),
                    update_times_new(channel->instant.period_s)},
        .instant_read_s = NAN,
        .counter_read_s = NAN,
        .first_mark_s = NAN,
        .last_mark_s = NAN,
    };
    phases->out_of_memory = !LIST_ADD(&phases->slots);
    return phases;
}

struct phases *phases_copy(const struct phases *phases)
{
    struct phases *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *phases;
    bool copied = LIST_COPY(&copy->readings, &phases->readings);
    copied &= LIST_COPY(&copy->visits, &phases->visits);
    copied &= LIST_COPY(&copy->slots, &phases->slots);
    copied &= fit_copy(&copy->fit, &phases->fit);
    copy->out_of_memory |= !copied;
    return copy;
}

void phases_free(struct phases *phases)
{
    if (!phases)
        return;
    free(phases->readings.items);
    free(phases->visits.items);
    free(phases->slots.items);
    fit_free(&phases->fit);
    free(phases);
}

/* The sharpest of a sample's sensors whose timing is stated, or QUANTITY_COUNT. */
static enum quantity sharpest(const struct phases *phases, unsigned believed, double read_s)
{
    const struct channel *channel = timeline_channel(phases->timeline);
    if (channel_counter_is_fresh(channel))
        return believed & BIT(COUNTER_J) ? COUNTER_J : QUANTITY_COUNT;
    if (believed & BIT(INSTANT_POWER_W) && channel->instant.period_s > 0)
        return INSTANT_POWER_W;
    bool has_instant = read_s - phases->instant_read_s < INSTANT_PATIENCE_S;
    return believed & BIT(POWER_W) && channel->power.period_s > 0 && !has_instant ? POWER_W
                                                                                  : QUANTITY_COUNT;
}

void phases_add_sample(struct phases *phases, const struct sample *sample, unsigned believed)
{
    struct waiting_reading reading = {.read_s = seconds(phases, sample->time_ns)};
    reading.quantity = sharpest(phases, believed, reading.read_s);
    if (reading.quantity == QUANTITY_COUNT || isnan(sample->values[reading.quantity]))
        return;
    if (reading.quantity == COUNTER_J) {
        reading.value = phases->counter_read_s;
        phases->counter_read_s = reading.read_s;
    } else {
        reading.value = sample->values[reading.quantity];
        if (reading.quantity == INSTANT_POWER_W)
            phases->instant_read_s = reading.read_s;
        if (!update_times_add(&phases->updates[reading.quantity], reading.read_s, reading.value,
                              &reading.update))
            return;
        const struct channel *channel = timeline_channel(phases->timeline);
        struct timing timing = reading.quantity == POWER_W ? channel->power : channel->instant;
        bool is_blind = !isnan(reading.update.rough_s) && timing.window_s < timing.period_s;
        phases->blind_period_s = is_blind ? timing.period_s : 0;
    }
    phases->out_of_memory |= !LIST_APPEND(&phases->readings, reading);
}

/* Its index, or -1 if it is new and there are room_for states already. */
static int find_state(struct phases *phases, struct state state, int room_for)
{
    int count = phases->fit.state_count;
    for (int i = 0; i < count; i++)
        if (phases->states[i].slots == state.slots && phases->states[i].kind == state.kind)
            return i;
    if (count >= room_for)
        return -1;
    phases->out_of_memory |= !fit_add_state(&phases->fit);
    phases->states[count] = state;
    return count;
}

/* Of the visit that is going on. As room runs out, more kinds of visit share a state. */
static int state_of(struct phases *phases, enum visit_kind kind)
{
    int state = find_state(phases, (struct state){phases->open_slots, kind}, 2 * MAX_STATES / 3);
    if (state >= 0)
        return state;
    const struct slot *slots = phases->slots.items;
    int innermost = OUTSIDE_SLOT;
    for (uint32_t rest = phases->open_slots; rest; rest &= rest - 1)
        if (slots[__builtin_ctz(rest)].opening > slots[innermost].opening)
            innermost = __builtin_ctz(rest);
    /* No set of open slots has the outside in it, so these are told from those. */
    state = find_state(phases, (struct state){BIT(innermost) | BIT(OUTSIDE_SLOT), kind},
                       MAX_STATES - 1);
    return state >= 0 ? state
                      : find_state(phases, (struct state){UINT32_MAX, VISIT_BRIEF}, MAX_STATES);
}

static void add_to_slot(struct slot *slot, int state, double length_s, const struct tally *middle)
{
    slot->fitted_s[state] += length_s - middle->curve[ROW_TIME_S];
    slot->middles_s += middle->curve[ROW_TIME_S];
    slot->middles_j += middle->curve[CURVE_ENERGY_J];
    slot->middles_j2 += middle->uncertainty_j * middle->uncertainty_j;
}

static void end_visit(struct phases *phases, double end_s)
{
    double length_s = end_s - phases->last_mark_s;
    if (length_s <= 0)
        return;
    bool is_long = !(length_s <= 2 * NEAR_MARK_S);
    int state =
        state_of(phases, is_long                                             ? VISIT_LONG
                         : !phases->open_slots && length_s > LONGEST_PAUSE_S ? VISIT_UNMARKED
                                                                             : VISIT_BRIEF);
    phases->out_of_memory |= !LIST_APPEND(&phases->visits, (struct visit){end_s, state});
    phases->last_mark_s = end_s;
    if (isnan(length_s) || phases->out_of_memory) {
        phases->first_mark_s = end_s;
        return;
    }
    static const struct tally no_middle;
    struct tally measured;
    const struct tally *middle = &no_middle;
    if (is_long) {
        measured = measure(phases, end_s - length_s + NEAR_MARK_S, end_s - NEAR_MARK_S);
        measured.uncertainty_j -= channel_flat_uncertainty(timeline_channel(phases->timeline)) *
                                  measured.curve[CURVE_ENERGY_J];
        middle = &measured;
    }
    add_to_slot(&phases->whole, state, length_s, middle);
    uint32_t open_slots = phases->open_slots ? phases->open_slots : BIT(OUTSIDE_SLOT);
    for (; open_slots; open_slots &= open_slots - 1)
        add_to_slot(&phases->slots.items[__builtin_ctz(open_slots)], state, length_s, middle);
}

void phases_add_mark(struct phases *phases, int slot, bool begins, int64_t time_ns)
{
    while (!phases->out_of_memory && phases->slots.count <= (size_t)slot)
        phases->out_of_memory = !LIST_ADD(&phases->slots);
    if (phases->out_of_memory || (!begins && phases->slots.items[slot].open_count == 0))
        return;
    end_visit(phases, seconds(phases, time_ns));
    struct slot *changed = &phases->slots.items[slot];
    changed->open_count += begins ? 1 : -1;
    if (begins)
        changed->opening = ++phases->openings;
    if (begins && phases->blind_period_s > 0) {
        double turn = 2 * M_PI * phases->last_mark_s / phases->blind_period_s;
        changed->begins++;
        changed->turn_x += cos(turn);
        changed->turn_y += sin(turn);
    }
    phases->open_slots &= ~BIT(slot);
    phases->open_slots |= changed->open_count > 0 ? BIT(slot) : 0;
}

/* The index of the first visit that ends after time_s. */
static size_t visit_after(const struct phases *phases, double time_s)
{
    size_t low = phases->first_visit;
    for (size_t high = phases->visits.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (phases->visits.items[middle].end_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The visit that is going on must be long, if the times reach into it. */
static void find_shares(struct phases *phases, double begin_s, double end_s, struct shares *shares)
{
    double per_s = 1 / (end_s - begin_s);
    for (size_t i = visit_after(phases, begin_s); begin_s < end_s; i++) {
        struct visit visit = i < phases->visits.count
                                 ? phases->visits.items[i]
                                 : (struct visit){INFINITY, state_of(phases, VISIT_LONG)};
        if (phases->out_of_memory)
            return;
        if (shares->of[visit.state] == 0)
            shares->states[shares->count++] = visit.state;
        shares->of[visit.state] += (lesser(visit.end_s, end_s) - begin_s) * per_s;
        begin_s = visit.end_s;
    }
}

/* A reading is the mean over window_s around middle_s, a time that has this variance. */
static void add_equation(struct phases *phases, double middle_s, double window_s,
                         double variance_s2, double power_w)
{
    double reach_s = window_s / 2 + NEAR_MARK_S;
    size_t next = visit_after(phases, middle_s - reach_s);
    if (window_s > LONGEST_READING_S || next == phases->visits.count ||
        phases->visits.items[next].end_s > middle_s + reach_s)
        return;
    /* Before the first mark, a program may do anything. */
    if (middle_s - window_s / 2 < phases->first_mark_s)
        return;
    /* In a long run, one reading stands for several. */
    double weight = ++phases->skipped_readings;
    if (weight < lesser(phases->fit.count / READINGS_PER_STRIDE, LONGEST_STRIDE))
        return;
    phases->skipped_readings = 0;
    struct shares shares = {0};
    fit_add_reading(&phases->fit, power_w, weight);
    for (int timing = 0; timing < FIT_TIMINGS; timing++) {
        /* A window whose place is in doubt is, on average, a wider one. */
        double width_s = lesser(window_s * fit_width(timing), LONGEST_READING_S);
        width_s = sqrt(width_s * width_s + 12 * variance_s2);
        double begin_s = middle_s - fit_lag_s(timing) - width_s / 2;
        find_shares(phases, begin_s, begin_s + width_s, &shares);
        fit_add_shares(&phases->fit, timing, &shares, power_w, weight);
    }
}

static void use_reading(struct phases *phases, const struct waiting_reading *reading)
{
    if (reading->quantity == COUNTER_J) {
        /* The curve has dealt with the counter's wraps and faults. */
        double length_s = reading->read_s - reading->value;
        if (!(length_s > SHORTEST_WINDOW_S))
            return;
        struct tally tally = measure(phases, reading->value, reading->read_s);
        if (tally.curve[CURVE_ANCHORED_S] > 0.99 * length_s)
            add_equation(phases, reading->read_s - length_s / 2, length_s, 0,
                         tally.curve[CURVE_ENERGY_J] / length_s);
        return;
    }
    const struct channel *channel = timeline_channel(phases->timeline);
    struct timing timing = reading->quantity == POWER_W ? channel->power : channel->instant;
    double variance_s2;
    double end_s =
        update_time_s(&phases->updates[reading->quantity], reading->update, &variance_s2);
    double window_s = greater(timing.window_s, SHORTEST_WINDOW_S);
    add_equation(phases, end_s - window_s / 2, window_s, variance_s2, reading->value);
}

/* Uses the readings up to read_s. Lists shed their used halves, which costs little per item. */
static void use_readings(struct phases *phases, double read_s)
{
    for (; phases->first_reading < phases->readings.count && !phases->out_of_memory &&
           phases->readings.items[phases->first_reading].read_s <= read_s;
         phases->first_reading++)
        use_reading(phases, &phases->readings.items[phases->first_reading]);
    phases->first_visit = visit_after(phases, read_s - LONGEST_READING_S - 2 * NEAR_MARK_S);
    if (2 * phases->first_reading > phases->readings.count) {
        LIST_DROP_FIRST(&phases->readings, phases->first_reading);
        phases->first_reading = 0;
    }
    if (2 * phases->first_visit > phases->visits.count) {
        LIST_DROP_FIRST(&phases->visits, phases->first_visit);
        phases->first_visit = 0;
    }
}

void phases_advance(struct phases *phases, int64_t until_ns)
{
    /* By then it is known whether each visit that a reading may overlap is long. */
    double until_s = seconds(phases, until_ns) - 3 * NEAR_MARK_S;
    if (!channel_counter_is_fresh(timeline_channel(phases->timeline)) &&
        phases->visits.count - phases->first_visit < MOST_WAITING_VISITS)
        until_s = lesser(until_s, 2 * (until_s - FIRST_WAIT_S));
    use_readings(phases, until_s);
}

void phases_close(struct phases *phases, int64_t end_ns)
{
    if (phases->open_slots)
        end_visit(phases, seconds(phases, end_ns));
    phases->open_slots = 0;
}

void phases_use_all_readings(struct phases *phases)
{
    use_readings(phases, phases->last_mark_s);
}
