#include "tools/bench/views/phrases.h"

#include "render/counted_devices.h"

#include <math.h>

struct label prefixed_mean_label(struct mean mean, double least, const char *unit)
{
    static const char *const prefixes[] = {"p", "n", "µ", "m", "", "k", "M", "G"};
    size_t index = 4;
    double factor = 1;
    for (; index > 0 && least > 0 && least < factor; index--)
        factor /= 1000;
    for (; index + 1 < COUNT_OF(prefixes) && least >= 1000 * factor; index++)
        factor *= 1000;
    return uncertain_label(mean.value / factor, mean.ci95 / factor, 4,
                           label_printf(" %s%s", prefixes[index], unit).text);
}

struct label mean_energy_label(struct mean energy_j, double least_j)
{
    return prefixed_mean_label(energy_j, least_j, "J");
}

struct label mean_duration_label(struct mean duration_s)
{
    return uncertain_label(duration_s.value, duration_s.ci95, 4, " s");
}

struct label mean_power_label(struct mean power_w)
{
    return uncertain_label(power_w.value, power_w.ci95, 3, " W");
}

struct label mean_number_label(struct mean number)
{
    if (!isfinite(number.value) || number.value < 1e9)
        return uncertain_label(number.value, number.ci95, 4, "");
    return isfinite(number.ci95) ? label_printf("%.4g ± %.2g", number.value, number.ci95)
                                 : label_printf("%.4g", number.value);
}

struct label runs_label(const struct sweep_point *point)
{
    if (point->left_out == 0)
        return label_printf("%zu", point->runs);
    return label_printf("%zu of %zu", point->runs, point->runs + point->left_out);
}

struct label interval_label(struct change change)
{
    if (isnan(change.low))
        return (struct label){""};
    return label_printf("%s to %s", change_label(change.low).text, change_label(change.high).text);
}

void add_judged_scope(struct text *out, const struct sweep_result *result)
{
    const struct sweep *sweep = result->sweep;
    int index = sweep->criteria.window
                    ? names_find(&sweep->first.window_names, sweep->criteria.window)
                    : -1;
    if (index >= 0)
        add_window_devices(out, &sweep->first, &sweep->first.windows.items[index]);
    else
        add_counted_devices(out, &sweep->first, false);
    if (sweep->criteria.window)
        text_printf(out, " in the window \"%s\" alone", sweep->criteria.window);
}

void add_sweep_subject(struct text *out, const struct sweep_result *result)
{
    const struct sweep *sweep = result->sweep;
    if (sweep->first.hosts.count == 0)
        return;
    text_add(out, sweep->first.estimated ? "Estimated energy" : "Energy");
    add_judged_scope(out, result);
    text_add(out, ", per run.");
    if (isfinite(sweep->idle.total.mean_power_w))
        text_printf(out, " The idle draw was %s.",
                    power_label(sweep->idle.total.mean_power_w).text);
}

struct label goal_label(const struct sweep_result *result, enum goal goal)
{
    if (goal == GOAL_WITHIN_SLOWDOWN)
        return label_printf("At most %g%% slower", result->sweep->criteria.max_slowdown_percent);
    return label_printf("Least energy%s", goal == GOAL_ENERGY_DELAY ? " × time" : "");
}

void add_choice_outcome(struct text *out, const struct sweep_result *result, enum goal goal)
{
    int chosen = result->choices[goal].point;
    const struct sweep_point *point = &result->points[chosen];
    if (chosen == result->fastest) {
        if (goal == GOAL_WITHIN_SLOWDOWN)
            text_printf(out, "is the fastest, and no %s that is nearly as fast saves energy.",
                        point_noun(&result->sweep->plan));
        else
            text_add(out, "is the fastest too.");
        return;
    }
    text_printf(out, "uses %s less energy and takes %s longer than the fastest, %s",
                percent_label(point->saving).text,
                point->slowdown > 0 ? percent_label(point->slowdown).text : "no",
                point_name(result, result->fastest));
    if (result->cost_unit != NO_UNIT)
        text_printf(out, ", for the same number of %s",
                    result->sweep->units.strings.items[result->cost_unit]);
    text_add_char(out, '.');
    if (isfinite(point->saving_ci95))
        text_printf(out, " The saving is %s.",
                    uncertain_label(100 * point->saving, 100 * point->saving_ci95, 3, "%").text);
}

void add_choice_warning(struct text *out, const struct sweep_result *result, enum goal goal)
{
    const struct sweep_choice *choice = &result->choices[goal];
    if (choice->too_close_count == 0)
        return;
    text_add(out, "These runs cannot tell it from ");
    for (size_t i = 0, named = 0; i < result->point_count; i++)
        if (choice->too_close[i])
            text_printf(out, "%s%s", list_separator(named++, choice->too_close_count),
                        point_name(result, (int)i));
    text_add_char(out, '.');
}

const char *interval_meaning(const struct sweep_result *result)
{
    return result->sweep->first.estimated
               ? "± is a 95% interval, from the scatter between runs and the model's error."
               : "± is a 95% interval, from the scatter between runs and the sensor's sampling and "
                 "timing. "
                 "Sensor calibration, about ±5%, comes on top.";
}
