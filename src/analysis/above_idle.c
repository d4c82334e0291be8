#include "analysis/above_idle.h"

#include "base/units.h"

/* A GPU that is still leaving its busy state moves by far more than this. A judgement. */
#define MOST_IDLE_SPREAD 0.1

/* The channels that an idle draw is given for: those of the whole run's total. */
struct idle_scope {
    size_t count;
    const struct channel *first;
    bool is_mixed; /* they are not all of one model, so its division among them is unknown */
};

static void idle_scope_add(struct idle_scope *scope, const struct channel *channel)
{
    if (scope->count++ == 0)
        scope->first = channel;
    scope->is_mixed |=
        channel->kind != scope->first->kind || strcmp(channel->name, scope->first->name) != 0;
}

static void add_draw(struct idle_draw *sum, const struct idle_draw *draw)
{
    sum->power_w += draw->power_w;
    sum->was_used |= draw->was_used;
    for (int i = 0; i < IDLE_PARTS; i++) {
        sum->part_power_w[i] += draw->part_power_w[i];
        sum->part_uncertainty_w[i] += draw->part_uncertainty_w[i];
    }
}

/* How far apart its parts are, beyond their uncertainties. */
static double spread_w(const struct idle_draw *draw)
{
    double highest_w = -INFINITY;
    double lowest_w = INFINITY;
    for (int i = 0; i < IDLE_PARTS; i++) {
        highest_w = fmax(highest_w, draw->part_power_w[i] - draw->part_uncertainty_w[i]);
        lowest_w = fmin(lowest_w, draw->part_power_w[i] + draw->part_uncertainty_w[i]);
    }
    return fmax(highest_w - lowest_w, 0);
}

static void note_unknown_idle(struct notes *notes)
{
    notes_add(notes, NOTE_IDLE_UNKNOWN,
              "The idle draw is not fully known, so there is no energy above idle. Every device "
              "must be read while all the ranks that have it are idle.");
}

static void explain_idle(const struct idle_draw *sum, struct notes *notes)
{
    if (isnan(sum->power_w))
        note_unknown_idle(notes);
    if (sum->was_used)
        notes_add(notes, NOTE_IDLE_SHARED,
                  "A device was in use, or held by another process, while its idle draw was "
                  "measured. That draw may be too high, and the energy above it too low. Measure "
                  "it on a quiet machine.");
    if (spread_w(sum) > MOST_IDLE_SPREAD * sum->power_w)
        notes_add(notes, NOTE_IDLE_UNSTEADY,
                  "The draw was not steady while it was measured as idle, so the energy above idle "
                  "is doubtful. Let the devices settle after other work, and measure for longer.");
}

void set_measured_idle(struct summary *summary, const struct aggregator *aggregator,
                       const struct channel_set *listed, const struct placement *placement)
{
    if (aggregator->options->choices.idle_power_w.given)
        return;
    struct idle_draw sum = {0};
    for (unsigned i = 0; i < aggregator->tree.count; i++) {
        const struct aggregator_channel *channel = &aggregator->channels.items[i];
        if (!channel_set_has(listed, i) || channel->idle_state == IDLE_NONE)
            continue;
        struct idle_draw draw = channel->idle_state == IDLE_MEASURED
                                    ? channel->idle
                                    : measure_idle_draw(aggregator->timelines.items[i],
                                                        &channel->use, channel->idle_time);
        struct channel_summary *entry = &summary->channels.items[placement->indices[i]];
        entry->idle_power_w = draw.power_w;
        entry->idle_uncertainty_w = draw.uncertainty_w + spread_w(&draw) / 2;
        if (entry->in_total && !isnan(entry->figures.energy_j))
            add_draw(&sum, &draw);
    }
    explain_idle(&sum, &summary->notes);
}

static void take_off(struct portion *above_idle, const struct channel_summary *entry,
                     const struct figures *figures)
{
    double read_s = figures->coverage * figures->duration_s;
    if (isnan(figures->energy_j))
        return;
    above_idle->energy_j -= entry->idle_power_w * read_s;
    above_idle->uncertainty_j += entry->idle_uncertainty_w * read_s;
    if (isnan(above_idle->energy_j))
        *above_idle = UNKNOWN_PORTION;
}

/* A figure needs at least `fewest` channels. */
static void take_off_windows(struct summary *summary, size_t fewest)
{
    for (size_t i = 0; i < summary->windows.count; i++) {
        struct window_summary *window = &summary->windows.items[i];
        struct portion above_idle = {window->total.energy_j, window->total.uncertainty_j};
        size_t count = 0;
        for (size_t j = 0; j < window->channels.count; j++) {
            const struct window_channel *part = &window->channels.items[j];
            count += part->in_total;
            if (part->in_total)
                take_off(&above_idle, &summary->channels.items[part->channel_index],
                         &part->figures);
        }
        window->above_idle = count >= fewest ? above_idle : UNKNOWN_PORTION;
    }
}

static void take_off_run(struct summary *summary, size_t fewest)
{
    struct portion above_idle = {summary->total.energy_j, summary->total.uncertainty_j};
    double idle_power_w = 0;
    size_t count = 0;
    bool knows_some = false;
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (!entry->in_total)
            continue;
        count++;
        idle_power_w += entry->idle_power_w;
        knows_some |= !isnan(entry->idle_power_w);
        take_off(&above_idle, entry, &entry->figures);
    }
    if (count < fewest)
        return;
    if (knows_some && isnan(idle_power_w))
        note_unknown_idle(&summary->notes);
    summary->idle_power_w = idle_power_w;
    summary->above_idle = above_idle;
    if (above_idle.energy_j < -above_idle.uncertainty_j)
        notes_add(&summary->notes, NOTE_BELOW_IDLE,
                  "The run drew less than the idle draw of %s, so that is too high for these "
                  "devices: it is another scope's, or they were not idle when it was measured.",
                  power_label(idle_power_w).text);
}

static void take_off_given_idle(struct summary *summary, double idle_power_w,
                                const struct idle_scope *scope)
{
    for (size_t i = 0; i < summary->channels.count && scope->count > 0; i++) {
        struct channel_summary *entry = &summary->channels.items[i];
        entry->idle_power_w = entry->in_total ? idle_power_w / (double)scope->count : NAN;
        entry->idle_uncertainty_w = 0;
    }
    size_t fewest = scope->is_mixed ? scope->count : 1;
    take_off_run(summary, fewest);
    take_off_windows(summary, fewest);
}

static void take_off_measured_idle(struct summary *summary)
{
    take_off_run(summary, 1);
    take_off_windows(summary, 1);
}

void set_above_idle(struct summary *summary, const struct factor *idle_power_w)
{
    if (!idle_power_w->given) {
        take_off_measured_idle(summary);
        return;
    }
    struct idle_scope scope = {0};
    for (size_t i = 0; i < summary->channels.count; i++)
        if (summary->channels.items[i].in_total)
            idle_scope_add(&scope, &summary->channels.items[i].channel);
    take_off_given_idle(summary, idle_power_w->value, &scope);
}

void set_window_above_idle(struct summary *summary, struct aggregator *host, struct interval time)
{
    const struct factor *idle_power_w = &host->options->choices.idle_power_w;
    if (!idle_power_w->given) {
        take_off_measured_idle(summary);
        return;
    }
    struct channel_totals totals;
    struct channel_set all = channel_set_first(host->tree.count);
    find_under_reporting(&totals, host);
    channel_totals_for_interval(&totals, host, &all, time.begin_ns, time.end_ns);
    struct idle_scope scope = {0};
    for (unsigned i = 0; i < host->tree.count; i++)
        if (channel_set_has(&totals.in_total, i))
            idle_scope_add(&scope, host->tree.channels[i]);
    take_off_given_idle(summary, idle_power_w->value, &scope);
}
