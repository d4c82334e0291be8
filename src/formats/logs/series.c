#include "formats/logs/series.h"

#include "base/ascii.h"
#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_TIMES_POWER 100 /* beyond this, one of the two has the wrong unit */
#define SLOWEST_TICK_S 1.5
#define LEAST_SHARE_OF_POWER 0.2 /* no sensor's blind spots explain a counter below this */

/* The cell under "gpu" or "device": "3", "card3", "package-0", "left". */
static void take_index_cell(struct subject *subject, const char *cell, const char *column_key)
{
    struct subject named = find_subject(split_words(cell));
    if (subject->assumed && word_in(column_key, "socket package"))
        subject->kind = KIND_CPU;
    if (subject->assumed && named.kind != KIND_UNKNOWN) {
        *subject = named;
        return;
    }
    if (subject->number == NO_NUMBER)
        subject->number = named.number;
    if (named.label[0])
        COPY_STRING(subject->label, named.label);
}

static void find_identity(struct series *series, const struct rows *rows)
{
    const char *uuid = rows_cell(rows, ROLE_UUID);
    const char *bus = rows_cell(rows, ROLE_BUS);
    struct channel *channel = &series->channel;
    if (!kind_is_accelerator(series->subject.kind) || series->subject.part[0])
        return;
    COPY_UTF8(channel->uid, *uuid ? uuid : bus);
    COPY_UTF8(channel->name, rows_cell(rows, ROLE_NAME));
    struct words words = split_words(channel->name);
    if (!series->subject.vendor && words_have(&words, NVIDIA_BRANDS))
        series->subject.vendor = VENDOR_NVIDIA;
}

void series_identify(struct series *series, const struct rows *rows, size_t sensor, int turn)
{
    const struct layout *layout = rows->layout;
    *series = (struct series){.subject = layout->sensors.items[sensor], .last_ns = NEVER};
    struct subject *subject = &series->subject;
    if (turn != NO_NUMBER && layout->where[ROLE_INDEX] != NO_COLUMN)
        take_index_cell(subject, layout->keys_are_numbers ? rows->key : rows_cell(rows, ROLE_INDEX),
                        layout->columns[layout->where[ROLE_INDEX]].key);
    if (subject->number == NO_NUMBER && !subject->label[0])
        subject->number = turn;
    if (!subject->vendor && (subject->kind == KIND_GPU || subject->kind == KIND_MODULE))
        subject->vendor = layout->dialect;
    if (is_digit(*rows_cell(rows, ROLE_TILE)))
        snprintf(subject->part, sizeof subject->part, "tile%ld",
                 strtol(rows_cell(rows, ROLE_TILE), NULL, 10) % 1000);
    COPY_UTF8(series->host, rows_cell(rows, ROLE_HOST));
    find_identity(series, rows);
    series->channel.kind = subject->kind;

    for (size_t i = 0; i < layout->width; i++) {
        if (layout->columns[i].sensor == (int)sensor) {
            series->slots |= BIT(layout->columns[i].slot);
            series->channel.throttle_reasons |= layout->columns[i].throttle_reasons;
        }
    }
}

/* A counter may wrap or reset now and then, but mostly it rises. */
static bool rises_like_a_counter(const struct survey *survey, bool may_be_stuck)
{
    size_t rises = 0;
    size_t falls = 0;
    size_t count = 0;
    double previous_j = NAN;
    for (size_t i = 0; i < survey->count; i++) {
        double counter_j = survey->items[i].counter_j;
        if (isnan(counter_j))
            continue;
        rises += counter_j > previous_j;
        falls += counter_j < previous_j;
        count++;
        previous_j = counter_j;
    }
    if (rises + falls == 0)
        return may_be_stuck || count < 2;
    /* Energy per row that steps up once with the load rises too, but seldom. */
    return 4 * falls <= rises && (may_be_stuck || rises > 20 || 3 * rises >= count);
}

/* Why power beside a counter gives the better figure, or NULL if it does not. */
static const char *find_counter_flaw(const struct survey *survey)
{
    double by_power_j = 0;
    double by_counter_j = 0;
    double span_s = 0;
    size_t steps = 0;
    size_t ticks = 0;
    double longest_s = find_pace(survey).max_step_s;
    for (size_t i = 1; i < survey->count; i++) {
        const struct point *point = &survey->items[i];
        double step_s = survey_step_s(survey, i);
        double rise_j = point->counter_j - point[-1].counter_j;
        double power_w = fmin(point->best_w, point[-1].best_w);
        if (!(rise_j >= 0 && power_w > 0 && step_s >= 0 && step_s <= longest_s))
            continue;
        by_power_j += power_w * step_s;
        by_counter_j += rise_j;
        span_s += step_s;
        steps++;
        ticks += rise_j > 0;
    }
    if (by_counter_j < LEAST_SHARE_OF_POWER * by_power_j)
        return "rises far less than the power beside it says";
    if (by_power_j > 0 && by_counter_j > MOST_TIMES_POWER * by_power_j)
        return "rises far more than the power beside it says";
    bool coarse = 2 * ticks < steps && span_s > SLOWEST_TICK_S * (double)ticks;
    return coarse ? "changes too seldom to follow the power beside it" : NULL;
}

static bool choose_energy(struct series *series, struct scanner *scanner,
                          const struct layout *layout)
{
    bool has_power = series->power.usual_slot != NO_SLOT;
    series->energy_slot = series->slots & BIT(STEP_ENERGY_J) ? STEP_ENERGY_J : NO_SLOT;
    if (!(series->slots & BIT(COUNTER_J)))
        return true;
    series->energy_flaw = rises_like_a_counter(&series->survey, has_power)
                              ? find_counter_flaw(&series->survey)
                              : "does not rise as a running total does";
    if (!series->energy_flaw) {
        series->energy_slot = COUNTER_J;
        return true;
    }
    return has_power || series->energy_slot != NO_SLOT ||
           scanner_fail(
               scanner, layout->header_line,
               "the energy column does not rise as a running total does. If each cell is "
               "the energy since the row before, name it delta_energy_j (or _wh, ...) with "
               "--columns");
}

bool series_describe(struct series *series, struct scanner *scanner, const struct layout *layout,
                     const struct import_options *options)
{
    struct channel *channel = &series->channel;
    series->power = choose_power(&series->survey, series->slots, series->subject.vendor,
                                 channel->name, options->timing);
    if (!choose_energy(series, scanner, layout))
        return false;
    channel->power = series->power.usual;
    channel->instant = series->power.sharp;
    channel->quantities = series->slots & STATUS_QUANTITIES;
    channel->quantities |= series->power.usual_slot == NO_SLOT ? 0 : BIT(POWER_W);
    channel->quantities |= series->power.sharp_slot == NO_SLOT ? 0 : BIT(INSTANT_POWER_W);
    channel->quantities |= series->energy_slot == NO_SLOT ? 0 : BIT(COUNTER_J);
    if (series->energy_slot == COUNTER_J)
        channel->counter_period_s = channel->power.period_s;
    return true;
}

static void take_power(struct series *series, enum quantity quantity, double power_w)
{
    int *count = &series->counts[quantity == INSTANT_POWER_W];
    double *mean_w = &series->waiting.values[quantity];
    series->waiting.present |= BIT(quantity);
    if (*count == 0)
        *mean_w = power_w;
    else if (!isnan(power_w))
        *mean_w += (power_w - *mean_w) / (*count + 1);
    *count += !isnan(power_w) && *count < INT32_MAX - 1;
}

static void take_energy(struct series *series, double energy_j)
{
    if (series->energy_slot == STEP_ENERGY_J) {
        /* A missing step leaves the total short, so it starts again like a counter that reset. */
        series->energy_so_far_j = isnan(energy_j) ? 0 : series->energy_so_far_j + energy_j;
        energy_j = isnan(energy_j) ? NAN : series->energy_so_far_j;
    }
    sample_set(&series->waiting, COUNTER_J, energy_j);
}

void series_take(struct series *series, int64_t time_ns, const struct reading *reading)
{
    struct sample *sample = &series->waiting;
    if (!series->is_waiting) {
        sample->time_ns = series->last_ns == NEVER || time_ns > sample->time_ns
                              ? time_ns
                              : sample->time_ns + NS_PER_US;
        series->last_ns = time_ns;
        sample->present = 0;
        series->counts[0] = series->counts[1] = 0;
        series->is_waiting = true;
    }
    if (series->power.usual_slot != NO_SLOT)
        take_power(series, POWER_W, reading->values[series->power.usual_slot]);
    if (series->power.sharp_slot != NO_SLOT)
        take_power(series, INSTANT_POWER_W, reading->values[series->power.sharp_slot]);
    if (series->energy_slot != NO_SLOT)
        take_energy(series, reading->values[series->energy_slot]);
    for (unsigned rest = reading->present & STATUS_QUANTITIES; rest; rest &= rest - 1) {
        enum quantity quantity = (enum quantity)__builtin_ctz(rest);
        sample_set(sample, quantity, reading->values[quantity]);
    }
}
