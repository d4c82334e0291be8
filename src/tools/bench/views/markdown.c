/* A sweep for a paper or a pull request: a paragraph that stands alone, then tables and notes. */
#include "tools/bench/views/views.h"

#include "render/markdown/caveats.h"
#include "render/markdown/document.h"
#include "render/markdown/paragraph.h"
#include "render/markdown/setup.h"
#include "tools/bench/views/grids.h"
#include "tools/bench/views/phrases.h"

#include <math.h>

static void add_opening(struct text *words, const struct sweep_result *result)
{
    const struct sweep *sweep = result->sweep;
    size_t run_count = sweep->runs.count;
    struct text hardware = {0};
    add_hardware(&hardware, &sweep->first);
    if (run_count == 1)
        text_add(words, " was run once");
    else
        text_printf(words, " was run %s times", number_label((double)run_count).text);
    if (hardware.length > 0)
        text_printf(words, " on %s", text_string(&hardware));
    if (result->point_count > 1)
        text_printf(words, ", to compare %zu %ss", result->point_count, point_noun(&sweep->plan));
    text_add_char(words, '.');
    words->failed |= hardware.failed;
    text_free(&hardware);
}

static void add_means(struct text *words, const struct sweep_result *result, size_t index)
{
    const struct sweep *sweep = result->sweep;
    const struct sweep_point *point = &result->points[index];
    text_printf(words, " The %senergy", sweep->first.estimated ? "estimated " : "");
    add_judged_scope(words, result);
    if (!plan_is_plain(&sweep->plan))
        text_printf(words, " %s %s", point_preposition(&sweep->plan), text_string(&point->name));
    text_printf(words, " was %s (%s) in %s",
                mean_energy_label(point->energy_j, point->energy_j.value).text,
                kilowatt_hours_label(point->energy_j.value, NAN).text,
                mean_duration_label(point->duration_s).text);
    if (point->runs > 1)
        text_printf(words, ", as the mean of %s runs", number_label((double)point->runs).text);
    text_add_char(words, '.');
    for (size_t unit = 0; unit < sweep->units.strings.count; unit++) {
        struct mean each_j = point->joules_per[unit];
        if (isfinite(each_j.value))
            text_printf(
                words, " That is %s each for %s %s.", mean_energy_label(each_j, each_j.value).text,
                number_label(point->work[unit].value).text, sweep->units.strings.items[unit]);
    }
}

static void add_choice(struct text *words, const struct sweep_result *result, enum goal goal)
{
    const struct sweep_choice *choice = &result->choices[goal];
    text_printf(words, "%s ", point_name(result, choice->point));
    add_choice_outcome(words, result, goal);
    text_add(words, choice->too_close_count > 0 ? " " : "");
    add_choice_warning(words, result, goal);
}

static bool has_interval(const struct sweep_result *result)
{
    for (size_t i = 0; i < result->point_count; i++)
        if (isfinite(result->points[i].energy_j.ci95))
            return true;
    return false;
}

static void add_result(struct text *words, const struct sweep_result *result)
{
    if (has_recommendation(result)) {
        add_means(words, result, (size_t)result->choices[GOAL_ENERGY].point);
        text_printf(words, " No other %s used less%s: ", point_noun(&result->sweep->plan),
                    result->cost_unit == NO_UNIT ? "" : " for the same work");
        add_choice(words, result, GOAL_ENERGY);
    }
    for (size_t i = 0; i < result->point_count && !has_recommendation(result); i++)
        if (result->points[i].runs > 0)
            add_means(words, result, i);
    add_setup_sentences(words, &result->sweep->first);
    if (has_interval(result))
        text_printf(words, " The %s", interval_meaning(result));
    else if (!result->sweep->first.estimated)
        text_add(words, " The sensors' calibration may be out by about 5%.");
    text_add(words, node_meter_caveat(&result->sweep->first));
}

static void add_paragraph(struct text *out, const struct sweep_result *result)
{
    text_add(out, "The command");
    if (result->sweep->first.command.count > 0) {
        text_add_char(out, ' ');
        add_command_code(out, &result->sweep->first);
    }
    struct text words = {0};
    add_opening(&words, result);
    if (result->counted_runs > 0)
        add_result(&words, result);
    else
        text_add(&words, " No run counts, so there is no result.");
    add_caveat_sentence(&words, &result->notes);
    markdown_line(out, "", text_string(&words));
    out->failed |= words.failed;
    text_free(&words);
}

static void add_choices(struct text *out, const struct sweep_result *result)
{
    struct grid grid = {.columns = {{"Goal", COLUMN_WORD}, {"Choice", COLUMN_WORD}}};
    for (enum goal goal = 0; goal < GOAL_COUNT && has_recommendation(result); goal++) {
        struct text words = {0};
        add_choice(&words, result, goal);
        grid_add_row(&grid, STYLE_PLAIN,
                     (const char *[]){goal_label(result, goal).text, text_string(&words)});
        grid.failed |= words.failed;
        text_free(&words);
    }
    markdown_grid(out, "Recommendations", &grid);
}

void render_sweep_markdown(const struct sweep_result *result, struct text *out)
{
    add_paragraph(out, result);
    if (result->counted_runs > 0) {
        show_sweep_grids(result, markdown_grid, out);
        add_choices(out, result);
        struct grid setup = {.columns = {{"Item", COLUMN_WORD}, {"Value", COLUMN_WORD}}};
        add_setup_rows(&setup, &result->sweep->first);
        markdown_grid(out, "Setup", &setup);
    }
    for (size_t i = 0; i < result->notes.list.count; i++)
        markdown_note(out, result->notes.list.items[i].text);
}
