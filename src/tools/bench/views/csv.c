/* A sweep's runs as CSV. */
#include "tools/bench/views/views.h"

#include "base/escape.h"

#include <math.h>

static void add_cell(struct text *out, double value)
{
    text_add_char(out, ',');
    if (isfinite(value))
        text_printf(out, "%.*g", fabs(value) < 1e9 ? 10 : 16, value);
}

static void add_header(struct text *out, const struct names *units)
{
    static const char *const prefixes[] = {"work_", "joules_per_", "per_second_"};
    text_add(out, "run,limit_w,status,exit_code,signal,start_unix_s,duration_s,energy_j,"
                  "uncertainty_j,mean_power_w,energy_above_idle_j,estimated");
    FOR_EACH_QUANTITY (quantity, CHARTED_QUANTITIES)
        text_printf(out, ",%s", quantity_name(quantity));
    text_add(out, ",power_capped_share,thermal_share,notes");
    for (size_t unit = 0; unit < units->strings.count; unit++) {
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            struct text name = {0};
            text_printf(&name, "%s%s", prefixes[i], units->strings.items[unit]);
            text_add_char(out, ',');
            add_csv_field(out, text_string(&name));
            text_free(&name);
        }
    }
    text_add_char(out, '\n');
}

static void add_row(struct text *out, const struct sweep *sweep, const struct sweep_run *run)
{
    text_printf(out, "%zu", run->number);
    add_cell(out, plan_limit_w(&sweep->plan, run->point));
    text_printf(out, ",%s", run_status_name(run->status));
    add_cell(out, run->outcome.exit_code >= 0 ? (double)run->outcome.exit_code : NAN);
    add_cell(out, run->outcome.signal > 0 ? (double)run->outcome.signal : NAN);
    add_cell(out, run->start_unix_s);
    add_cell(out, run->total.duration_s);
    add_cell(out, run->total.energy_j);
    add_cell(out, run->total.uncertainty_j);
    add_cell(out, run->total.mean_power_w);
    add_cell(out, run->above_idle_j);
    text_add(out, sweep->first.estimated ? ",true" : ",false");
    FOR_EACH_QUANTITY (quantity, CHARTED_QUANTITIES)
        add_cell(out, run->conditions.means[quantity]);
    add_cell(out, run->conditions.throttle[THROTTLE_SW_POWER_CAP]);
    add_cell(out, thermal_share(&run->conditions));
    text_add_char(out, ',');
    add_csv_field(out, run->note_codes);
    for (size_t unit = 0; unit < sweep->units.strings.count; unit++) {
        struct work work = {.amount = run->work[unit]};
        add_cell(out, work.amount);
        add_cell(out, joules_per_unit(&run->total, &work));
        add_cell(out, units_per_second(&run->total, &work));
    }
    text_add_char(out, '\n');
}

void render_sweep_csv(const struct sweep_result *result, struct text *out)
{
    const struct sweep *sweep = result->sweep;
    add_header(out, &sweep->units);
    for (size_t i = 0; i < sweep->runs.count; i++)
        add_row(out, sweep, &sweep->runs.items[i]);
}
