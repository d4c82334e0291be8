#include "formats/logs/rows/channel_builder.h"

#include "base/ascii.h"
#include "base/clock.h"
#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_TIMES_POWER 100 /* beyond this, one of the two has the wrong unit */
#define SLOWEST_TICK_S 1.5
#define LEAST_SHARE_OF_POWER 0.2 /* no sensor's blind spots explain a counter below this */

/* The cell under "gpu" or "device": "3", "card3", "package-0", "left". */
static void take_index_cell(struct component *component, const char *cell, const char *column_key)
{
    struct component named = find_component(split_words(cell));
    if (component->assumed && word_in(column_key, "socket package"))
        component->kind = KIND_CPU;
    if (component->assumed && named.kind != KIND_UNKNOWN) {
        *component = named;
        return;
    }
    if (component->number == NO_NUMBER)
        component->number = named.number;
    if (named.label[0])
        COPY_STRING(component->label, named.label);
}

static void find_identity(struct channel_builder *builder, const struct row_reader *rows)
{
    const char *uuid = rows_cell(rows, ROLE_UUID);
    const char *bus = rows_cell(rows, ROLE_BUS);
    struct channel *channel = &builder->channel;
    if (!kind_is_accelerator(builder->component.kind) || builder->component.part[0])
        return;
    COPY_UTF8(channel->uid, *uuid ? uuid : bus);
    COPY_UTF8(channel->name, rows_cell(rows, ROLE_NAME));
    struct name_words words = split_words(channel->name);
    if (!builder->component.vendor && words_have(&words, NVIDIA_BRANDS))
        builder->component.vendor = VENDOR_NVIDIA;
}

void builder_identify(struct channel_builder *builder, const struct row_reader *rows, size_t sensor,
                      int place)
{
    const struct log_layout *layout = rows->layout;
    *builder = (struct channel_builder){.component = layout->sensors[sensor], .last_ns = NEVER};
    struct component *component = &builder->component;
    if (place != NO_NUMBER && layout->where[ROLE_INDEX] != NO_COLUMN)
        take_index_cell(component,
                        layout->keys_are_numbers ? rows->key : rows_cell(rows, ROLE_INDEX),
                        layout->columns[layout->where[ROLE_INDEX]].key);
    if (component->number == NO_NUMBER && !component->label[0])
        component->number = place;
    if (!component->vendor && (component->kind == KIND_GPU || component->kind == KIND_MODULE))
        component->vendor = layout->tool_vendor;
    if (is_digit(*rows_cell(rows, ROLE_TILE)))
        snprintf(component->part, sizeof component->part, "tile%ld",
                 strtol(rows_cell(rows, ROLE_TILE), NULL, 10) % 1000);
    COPY_UTF8(builder->host, rows_cell(rows, ROLE_HOST));
    find_identity(builder, rows);
    builder->channel.kind = component->kind;
    builder->channel.gated = component->vendor == VENDOR_JETSON && component->part[0];

    for (size_t i = 0; i < layout->width; i++) {
        if (layout->columns[i].sensor == (int)sensor) {
            builder->slots |= BIT(layout->columns[i].slot);
            builder->channel.throttle_reasons |= layout->columns[i].throttle_reasons;
        }
    }
}

/* A counter may wrap or reset now and then, but mostly it rises. */
static bool rises_like_a_counter(const struct head_readings *head, bool may_be_stuck)
{
    size_t rises = 0;
    size_t falls = 0;
    size_t count = 0;
    double previous_j = NAN;
    for (size_t i = 0; i < head->count; i++) {
        double counter_j = head->items[i].counter_j;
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
static const char *find_counter_flaw(const struct head_readings *head)
{
    double by_power_j = 0;
    double by_counter_j = 0;
    double span_s = 0;
    size_t steps = 0;
    size_t ticks = 0;
    double longest_s = find_spacing(head).max_step_s;
    for (size_t i = 1; i < head->count; i++) {
        const struct log_point *point = &head->items[i];
        double step_s = head_step_s(head, i);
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

static bool choose_energy(struct channel_builder *builder, const struct row_reader *rows)
{
    bool has_power = builder->power.usual_slot != NO_SLOT;
    builder->energy_slot = builder->slots & BIT(STEP_ENERGY_J) ? STEP_ENERGY_J : NO_SLOT;
    if (!(builder->slots & BIT(COUNTER_J)))
        return true;
    struct counter_wraps wraps = {0};
    for (size_t i = 0; i < builder->head.count; i++)
        builder->head.items[i].counter_j =
            counter_unwrap_j(&wraps, builder->head.items[i].counter_j);
    builder->energy_flaw = rises_like_a_counter(&builder->head, has_power)
                               ? find_counter_flaw(&builder->head)
                               : "does not rise as a running total does";
    if (!builder->energy_flaw) {
        builder->energy_slot = COUNTER_J;
        return true;
    }
    return has_power || builder->energy_slot != NO_SLOT ||
           scanner_fail(
               rows->scanner, rows->layout->header_line,
               "the energy column does not rise as a running total does. If each cell is "
               "the energy since the row before, name it delta_energy_j (or _wh, ...) with "
               "--columns");
}

/*
 * A laptop's or an integrated GPU switches off when idle, which desktop monitors log as 0 W beside
 * no load. NVIDIA's and AMD's own tools give 0 W only for a sensor that does not work.
 */
static bool may_switch_off(const struct channel_builder *builder, const struct log_layout *layout)
{
    return builder->channel.kind == KIND_GPU && !layout->tool_vendor &&
           builder->channel.usual_power_w > 0 && (builder->slots & BIT(UTILISATION_PERCENT));
}

bool builder_describe(struct channel_builder *builder, const struct row_reader *rows,
                      struct timing given, struct notes *notes)
{
    struct channel *channel = &builder->channel;
    builder->power = choose_power(&builder->head, builder->slots, builder->component.vendor,
                                  channel->name, given, notes);
    if (!choose_energy(builder, rows))
        return false;
    channel->usual_power_w = head_usual_power_w(&builder->head);
    channel->gated |= may_switch_off(builder, rows->layout);
    channel->coarse = rows->layout->is_of_bmc;
    channel->power = builder->power.usual;
    channel->instant = builder->power.instant;
    channel->quantities = builder->slots & STATUS_QUANTITIES;
    channel->quantities |= builder->power.usual_slot == NO_SLOT ? 0 : BIT(POWER_W);
    channel->quantities |= builder->power.instant_slot == NO_SLOT ? 0 : BIT(INSTANT_POWER_W);
    channel->quantities |= builder->energy_slot == NO_SLOT ? 0 : BIT(COUNTER_J);
    if (builder->energy_slot == COUNTER_J)
        channel->counter_period_s = rows->layout->counter_lags ? find_spacing(&builder->head).step_s
                                                               : channel->power.period_s;
    return true;
}

static void take_power(struct channel_builder *builder, enum quantity quantity, double power_w)
{
    int *count = &builder->counts[quantity == INSTANT_POWER_W];
    double *mean_w = &builder->waiting.values[quantity];
    builder->waiting.present |= BIT(quantity);
    if (*count == 0)
        *mean_w = power_w;
    else if (!isnan(power_w))
        *mean_w += (power_w - *mean_w) / (*count + 1);
    *count += !isnan(power_w) && *count < INT32_MAX - 1;
}

static void take_energy(struct channel_builder *builder, double energy_j)
{
    if (builder->energy_slot == STEP_ENERGY_J) {
        /* At a missing step the total goes back, like a counter that reset, even from 0. */
        double so_far_j = builder->energy_so_far_j;
        energy_j = isnan(energy_j) ? fmin(so_far_j, 0) - 1 : so_far_j + energy_j;
        builder->energy_so_far_j = energy_j;
    } else {
        energy_j = counter_unwrap_j(&builder->wraps, energy_j);
    }
    sample_set(&builder->waiting, COUNTER_J, energy_j);
}

void builder_take(struct channel_builder *builder, int64_t time_ns,
                  const struct log_reading *reading)
{
    struct sample *sample = &builder->waiting;
    if (!builder->is_waiting) {
        sample->time_ns = builder->last_ns == NEVER || time_ns > sample->time_ns
                              ? time_ns
                              : sample->time_ns + NS_PER_US;
        builder->first_ns = builder->last_ns == NEVER ? time_ns : builder->first_ns;
        builder->last_ns = time_ns;
        sample->present = 0;
        builder->counts[0] = builder->counts[1] = 0;
        builder->is_waiting = true;
    }
    if (builder->power.usual_slot != NO_SLOT)
        take_power(builder, POWER_W, reading->values[builder->power.usual_slot]);
    if (builder->power.instant_slot != NO_SLOT)
        take_power(builder, INSTANT_POWER_W, reading->values[builder->power.instant_slot]);
    if (builder->energy_slot != NO_SLOT)
        take_energy(builder, reading->values[builder->energy_slot]);
    FOR_EACH_QUANTITY (quantity, reading->present & STATUS_QUANTITIES)
        sample_set(sample, quantity, reading->values[quantity]);
}
