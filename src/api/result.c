#include "api/objects.h"

#include "base/float_state.h"
#include "render/json/json.h"
#include "render/text/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

joules_result *result_new(bool final)
{
    joules_result *result = calloc(1, sizeof *result);
    if (result) {
        summary_init(&result->summary);
        result->final = final;
    }
    return result;
}

static bool list_notes(joules_result *result, const struct notes *notes, int channel_index)
{
    for (size_t i = 0; i < notes->list.count; i++)
        if (!LIST_APPEND(&result->notes,
                         (struct listed_note){&notes->list.items[i], channel_index}))
            return false;
    return true;
}

joules_status result_deliver(joules_result *made, bool filled, joules_result **result)
{
    filled = filled && list_notes(made, &made->summary.notes, NO_CHANNEL);
    for (size_t i = 0; filled && i < made->summary.channels.count; i++)
        filled = list_notes(made, &made->summary.channels.items[i].notes, (int)i);
    if (!filled) {
        joules_result_free(made);
        return api_fail_memory();
    }
    *result = made;
    return JOULES_OK;
}

void joules_result_free(joules_result *result)
{
    if (!result)
        return;
    summary_free(&result->summary);
    free(result->notes.items);
    text_free(&result->json);
    text_free(&result->table);
    details_free(result->details);
    free(result);
}

double joules_result_energy_j(const joules_result *result)
{
    return result ? result->summary.total.energy_j : NAN;
}

double joules_result_uncertainty_j(const joules_result *result)
{
    return result ? result->summary.total.uncertainty_j : NAN;
}

double joules_result_duration_s(const joules_result *result)
{
    return result ? result->summary.total.duration_s : NAN;
}

double joules_result_mean_power_w(const joules_result *result)
{
    return result ? result->summary.total.mean_power_w : NAN;
}

double joules_result_channel_energy_j(const joules_result *result, const char *id)
{
    HOLD_FLOAT_STATE();
    for (size_t i = 0; result && id && i < result->summary.channels.count; i++)
        if (strcmp(result->summary.channels.items[i].channel.id, id) == 0)
            return result->summary.channels.items[i].figures.energy_j;
    return NAN;
}

static double work_rate(const joules_result *result, const char *unit,
                        double (*rate)(const struct total *, const struct work *))
{
    if (!result || !unit)
        return NAN;
    const struct summary *summary = &result->summary;
    const struct window_summary *window = result->of_window ? &summary->windows.items[0] : NULL;
    const struct work_list *work = window ? &window->work : &summary->work;
    int index = work_list_find(work, unit);
    return index < 0 ? NAN : rate(window ? &window->total : &summary->total, &work->items[index]);
}

double joules_result_joules_per(const joules_result *result, const char *unit)
{
    HOLD_FLOAT_STATE();
    return work_rate(result, unit, joules_per_unit);
}

double joules_result_per_second(const joules_result *result, const char *unit)
{
    HOLD_FLOAT_STATE();
    return work_rate(result, unit, units_per_second);
}

bool joules_result_is_final(const joules_result *result)
{
    return result && result->final;
}

bool joules_result_is_complete(const joules_result *result)
{
    return result && result->summary.complete;
}

bool joules_result_is_estimated(const joules_result *result)
{
    return result && result->summary.estimated;
}

const char *joules_result_json(joules_result *result)
{
    HOLD_FLOAT_STATE();
    if (result && result->json.length == 0)
        render_json(&result->summary, &result->json);
    return result && !result->json.failed ? text_string(&result->json) : NULL;
}

const char *joules_result_table(joules_result *result)
{
    HOLD_FLOAT_STATE();
    if (result && result->table.length == 0)
        render_text(&result->summary, false, &result->table);
    return result && !result->table.failed ? text_string(&result->table) : NULL;
}
