#include "render/json/json.h"

#include "base/json_writer.h"

#include <math.h>

#define SCHEMA 1

static void add_total(struct json *json, const struct total *total)
{
    json_number(json, "duration_s", total->duration_s);
    json_number(json, "energy_j", total->energy_j);
    json_number(json, "uncertainty_j", total->uncertainty_j);
    json_number(json, "mean_power_w", total->mean_power_w);
}

static void add_footprint(struct json *json, const struct factors *factors,
                          const struct total *total)
{
    struct footprint figure = footprint_of(factors, total->energy_j);
    struct footprint spread = footprint_of(factors, total->uncertainty_j);
    json_number(json, "facility_energy_j", figure.facility_energy_j);
    json_number(json, "facility_uncertainty_j", spread.facility_energy_j);
    json_number(json, "co2e_g", figure.co2e_g);
    json_number(json, "co2e_uncertainty_g", spread.co2e_g);
    json_number(json, "cost", figure.cost);
    json_number(json, "cost_uncertainty", spread.cost);
}

static void add_factors(struct json *json, const struct factors *factors)
{
    json_open_inline(json, "factors", '{');
    json_number(json, "pue", factor_value(factors->pue));
    json_number(json, "carbon_intensity_g_per_kwh", factor_value(factors->carbon_g_per_kwh));
    json_number(json, "price_per_kwh", factor_value(factors->price_per_kwh));
    json_close(json, '}');
}

static void add_command(struct json *json, const struct summary *summary)
{
    if (summary->command.count == 0) {
        json_null(json, "command");
        return;
    }
    json_open_inline(json, "command", '[');
    for (size_t i = 0; i < summary->command.count; i++)
        json_string(json, NULL, summary->command.items[i]);
    json_close(json, ']');
}

static void add_outcome(struct json *json, const struct outcome *outcome)
{
    if (outcome->exit_code >= 0)
        json_integer(json, "exit_code", outcome->exit_code);
    else
        json_null(json, "exit_code");
    if (outcome->signal > 0)
        json_integer(json, "signal", outcome->signal);
    else
        json_null(json, "signal");
}

/* A kind that is present but unreadable is null. One that the machine lacks is left out. */
static void add_kinds(struct json *json, const struct summary *summary)
{
    unsigned present = 0;
    for (size_t i = 0; i < summary->channels.count; i++)
        present |= BIT(summary->channels.items[i].channel.kind);
    json_open_inline(json, "energy_by_kind_j", '{');
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        if (present & BIT(kind) || !isnan(summary->energy_by_kind_j[kind]))
            json_number(json, kind_name(kind), summary->energy_by_kind_j[kind]);
    json_close(json, '}');
}

static void add_host(struct json *json, const struct host_summary *host)
{
    json_open(json, NULL, '{');
    json_string(json, "name", host->name);
    add_total(json, &host->total);
    json_string(json, "scope", scope_name(host->scope));
    json_number(json, "system_energy_j", host->system_energy_j);
    json_bool(json, "complete", host->complete);
    json_bool(json, "system_complete", host->system_complete);
    json_close(json, '}');
}

static void add_figures(struct json *json, const struct channel *channel,
                        const struct figures *figures)
{
    json_string(json, "method", method_name(figures->method));
    json_number(json, "coverage", figures->coverage);
    add_total(json, &(struct total){figures->duration_s, figures->energy_j, figures->uncertainty_j,
                                    figures->mean_power_w});
    json_number(json, "peak_power_w", figures->peak_power_w);
    json_number(json, "counter_j", figures->counter_j);
    json_number(json, "integrated_power_j", figures->integrated_power_j);
    json_number(json, "clock_mhz", figures->clock_mhz);
    json_number(json, "temperature_c", figures->temperature_c);
    json_number(json, "utilisation_percent", figures->utilisation_percent);
    json_open_inline(json, "throttle", '{');
    for (enum throttle_reason reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
        json_number(json, throttle_reason_name(reason),
                    channel->throttle_reasons & BIT(reason) ? figures->throttle[reason] : NAN);
    json_close(json, '}');
}

static void add_channel(struct json *json, const struct summary *summary, size_t index,
                        bool in_total, const struct figures *figures)
{
    const struct channel_summary *entry = &summary->channels.items[index];
    const struct channel *channel = &entry->channel;
    int parent = entry->parent_index;
    json_open(json, NULL, '{');
    json_string(json, "id", channel->id);
    json_string(json, "host", summary->hosts.items[entry->host_index].name);
    json_string(json, "uid", channel->uid);
    json_string(json, "name", channel->name);
    json_string(json, "kind", kind_name(channel->kind));
    json_string(json, "parent", parent < 0 ? NULL : summary->channels.items[parent].channel.id);
    json_bool(json, "in_total", in_total);
    json_bool(json, "in_system_total", entry->in_system_total);
    json_bool(json, "shared", channel->shared);
    add_figures(json, channel, figures);
    json_notes(json, "notes", &entry->notes);
    json_close(json, '}');
}

static void add_work(struct json *json, const struct window_summary *window)
{
    const struct work *work = window->work.items;
    json_open_inline(json, "work", '{');
    for (size_t i = 0; i < window->work.count; i++) {
        if (fabs(work[i].amount) < 9e15 && work[i].amount == trunc(work[i].amount))
            json_integer(json, work[i].unit, (int64_t)work[i].amount);
        else
            json_number(json, work[i].unit, work[i].amount);
    }
    json_close(json, '}');
    json_open_inline(json, "joules_per", '{');
    for (size_t i = 0; i < window->work.count; i++)
        json_number(json, work[i].unit, joules_per_unit(&window->total, &work[i]));
    json_close(json, '}');
    json_open_inline(json, "per_second", '{');
    for (size_t i = 0; i < window->work.count; i++)
        json_number(json, work[i].unit, units_per_second(&window->total, &work[i]));
    json_close(json, '}');
}

static void add_window(struct json *json, const struct summary *summary,
                       const struct window_summary *window)
{
    json_open(json, NULL, '{');
    json_string(json, "name", window->name);
    json_integer(json, "count", window->count);
    add_total(json, &window->total);
    add_footprint(json, &summary->factors, &window->total);
    add_work(json, window);
    json_open(json, "channels", '[');
    for (size_t i = 0; i < window->channels.count; i++) {
        const struct window_channel *part = &window->channels.items[i];
        add_channel(json, summary, part->channel_index, part->in_total, &part->figures);
    }
    json_close(json, ']');
    json_close(json, '}');
}

void render_json(const struct summary *summary, struct text *out)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_integer(&json, "schema", SCHEMA);
    add_command(&json, summary);
    add_outcome(&json, &summary->outcome);
    json_number(&json, "start_unix_s", summary->start_unix_s);
    add_total(&json, &summary->total);
    json_string(&json, "scope", scope_name(summary->scope));
    json_number(&json, "system_energy_j", summary->system_energy_j);
    add_kinds(&json, summary);
    json_bool(&json, "estimated", summary->estimated);
    json_bool(&json, "complete", summary->complete);
    json_bool(&json, "system_complete", summary->system_complete);
    add_factors(&json, &summary->factors);
    add_footprint(&json, &summary->factors, &summary->total);

    json_open(&json, "hosts", '[');
    for (size_t i = 0; i < summary->hosts.count; i++)
        add_host(&json, &summary->hosts.items[i]);
    json_close(&json, ']');

    json_open(&json, "channels", '[');
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        add_channel(&json, summary, i, entry->in_total, &entry->figures);
    }
    json_close(&json, ']');

    json_open(&json, "windows", '[');
    for (size_t i = 0; i < summary->windows.count; i++)
        add_window(&json, summary, &summary->windows.items[i]);
    json_close(&json, ']');

    json_notes(&json, "notes", &summary->notes);
    json_close(&json, '}');
}

void json_notes(struct json *json, const char *key, const struct notes *notes)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < notes->list.count; i++) {
        json_open_inline(json, NULL, '{');
        json_string(json, "code", notes->list.items[i].code);
        json_string(json, "text", notes->list.items[i].text);
        json_close(json, '}');
    }
    json_close(json, ']');
}
