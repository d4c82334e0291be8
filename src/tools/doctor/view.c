#include "tools/doctor/view.h"

#include "base/units.h"
#include "render/json/json.h"
#include "render/text/grid.h"

#include <math.h>

static const struct behaviour *behaviour_of(const struct diagnosis *diagnosis,
                                            enum quantity quantity)
{
    return &diagnosis->examination.behaviours[quantity];
}

static void add_verdict(const struct diagnoses *diagnoses, struct page page)
{
    size_t troubled = 0;
    size_t count = diagnoses->list.count;
    for (size_t i = 0; i < count; i++)
        troubled += diagnoses->list.items[i].health >= HEALTH_FAULTY;
    const struct paragraph good = {.style = STYLE_STRONG};
    const struct paragraph bad = {.style = STYLE_WARNING};
    if (count == 0 || overall_health(diagnoses) == HEALTH_ESTIMATE)
        page_paragraph(page, bad, "No sensor can be read here%s.",
                       count ? ", so joules can only estimate" : "");
    else if (troubled > 0)
        page_paragraph(page, bad, "Found faults in %zu of %zu channel%s.", troubled, count,
                       count == 1 ? "" : "s");
    else
        page_paragraph(page, good, "Found no fault in %zu channel%s.", count,
                       count == 1 ? "" : "s");
}

static struct label milliseconds_label(double time_s)
{
    if (isnan(time_s))
        return label_printf("%s", "");
    if (time_s < 1e-4)
        return label_printf("< 0.1 ms");
    return label_printf("%.*f ms", time_s < 0.01 ? 1 : 0, 1000 * time_s);
}

/* A value that changes at every read may well change faster still. */
static struct label period_label(const struct diagnosis *diagnosis)
{
    double period_s = fmin(behaviour_of(diagnosis, COUNTER_J)->period_s,
                           behaviour_of(diagnosis, POWER_W)->period_s);
    return period_s < 2 * RAPID_STEP_S ? label_printf("< %.0f ms", 2000 * RAPID_STEP_S)
                                       : milliseconds_label(period_s);
}

static struct label counter_label(const struct diagnosis *diagnosis)
{
    if (diagnosis->counter_moves == ANSWER_NO)
        return label_printf("still");
    if (diagnosis->counter_agrees != ANSWER_UNKNOWN)
        return label_printf("%+.1f%%", 100 * (diagnosis->counter_ratio - 1));
    return label_printf("%s", diagnosis->counter_moves == ANSWER_YES ? "moves" : "");
}

static void add_remarks(struct grid *grid, enum style style, const struct notes *notes)
{
    for (size_t i = 0; i < notes->list.count; i++)
        grid_add_remark(grid, style, notes->list.items[i].text);
}

static void add_row(struct grid *grid, const struct diagnosis *diagnosis)
{
    static const char *const answers[] = {
        [ANSWER_UNKNOWN] = "", [ANSWER_NO] = "no", [ANSWER_YES] = "yes"};
    double mean_power_w = diagnosis->examination.mean_power_w;
    struct label power = power_label(mean_power_w);
    struct label period = period_label(diagnosis);
    struct label counter = counter_label(diagnosis);
    struct label read = milliseconds_label(
        fmax(behaviour_of(diagnosis, POWER_W)->read_s, behaviour_of(diagnosis, COUNTER_J)->read_s));
    grid_add_row(grid, diagnosis->health >= HEALTH_FAULTY ? STYLE_WARNING : STYLE_PLAIN,
                 (const char *[]){diagnosis->channel->id, health_name(diagnosis->health),
                                  isnan(mean_power_w) ? "" : power.text, period.text, read.text,
                                  counter.text, answers[diagnosis->counter_disturbed]});
    add_remarks(grid, STYLE_WARNING, &diagnosis->faults);
    add_remarks(grid, STYLE_FAINT, &diagnosis->notes);
}

void render_diagnoses(const struct diagnoses *diagnoses, struct page page)
{
    struct grid grid = {.columns = {{"Channel", COLUMN_ID},
                                    {"Verdict", COLUMN_WORD},
                                    {"Power", COLUMN_NUMBER},
                                    {"Updates", COLUMN_NUMBER},
                                    {"Read", COLUMN_NUMBER},
                                    {"Counter", COLUMN_NUMBER},
                                    {"Disturbed", COLUMN_WORD}}};
    bool compared = false;
    add_verdict(diagnoses, page);
    for (size_t i = 0; i < diagnoses->list.count; i++) {
        add_row(&grid, &diagnoses->list.items[i]);
        compared |= diagnoses->list.items[i].counter_agrees != ANSWER_UNKNOWN;
    }
    grid_finish(&grid, page);
    if (!compared)
        return;
    text_add(page.out, "\n");
    page_paragraph(page, (struct paragraph){.style = STYLE_FAINT, .indent = 2},
                   "Counter: its energy against the power readings'. Disturbed: whether rapid "
                   "reads cost it energy. No software can check a sensor's calibration.");
}

static void json_answer(struct json *json, const char *key, enum answer answer)
{
    if (answer == ANSWER_UNKNOWN)
        json_null(json, key);
    else
        json_bool(json, key, answer == ANSWER_YES);
}

static void json_behaviour(struct json *json, const char *key, const struct behaviour *behaviour)
{
    if (behaviour->reads == 0) {
        json_null(json, key);
        return;
    }
    json_open(json, key, '{');
    json_integer(json, "reads", (int64_t)behaviour->reads);
    json_integer(json, "failed_reads", (int64_t)behaviour->failures);
    json_number(json, "update_period_s", behaviour->period_s);
    json_number(json, "read_s", behaviour->read_s);
    json_number(json, "slowest_read_s", behaviour->slowest_read_s);
    json_close(json, '}');
}

static void json_diagnosis(struct json *json, const struct diagnosis *diagnosis)
{
    json_open(json, NULL, '{');
    json_string(json, "id", diagnosis->channel->id);
    json_string(json, "uid", diagnosis->channel->uid);
    json_string(json, "name", diagnosis->channel->name);
    json_string(json, "kind", kind_name(diagnosis->channel->kind));
    json_string(json, "verdict", health_name(diagnosis->health));
    json_number(json, "mean_power_w", diagnosis->examination.mean_power_w);
    json_behaviour(json, "power", behaviour_of(diagnosis, POWER_W));
    json_behaviour(json, "instant_power", behaviour_of(diagnosis, INSTANT_POWER_W));
    json_behaviour(json, "counter", behaviour_of(diagnosis, COUNTER_J));
    json_answer(json, "counter_moves", diagnosis->counter_moves);
    json_answer(json, "counter_agrees", diagnosis->counter_agrees);
    json_answer(json, "counter_disturbed", diagnosis->counter_disturbed);
    json_number(json, "counter_ratio", diagnosis->counter_ratio);
    json_number(json, "rapid_counter_ratio", diagnosis->rapid_counter_ratio);
    json_notes(json, "faults", &diagnosis->faults);
    json_notes(json, "notes", &diagnosis->notes);
    json_close(json, '}');
}

void json_diagnoses(struct json *json, const struct diagnoses *diagnoses)
{
    json_string(json, "verdict", health_name(overall_health(diagnoses)));
    json_open(json, "channels", '[');
    for (size_t i = 0; i < diagnoses->list.count; i++)
        json_diagnosis(json, &diagnoses->list.items[i]);
    json_close(json, ']');
}
