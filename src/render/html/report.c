/* The top of a run's page: what ran, the totals, and how far to trust them. */
#include "render/html/report.h"

#include "render/counted_devices.h"
#include "render/figure_lines.h"
#include "render/folded_notes.h"
#include "render/html/report_cells.h"
#include "render/html/report_parts.h"
#include "render/work_phrases.h"

#include <math.h>

#define MAX_TITLE_COLUMNS 400

/* In UTC, since the page may be read anywhere. */
static void add_date(struct text *out, double unix_s)
{
    struct tm date;
    if (utc_date(unix_s, &date))
        text_printf(out, "%s%d-%02d-%02d %02d:%02d:%02d UTC", out->length > 0 ? " · " : "",
                    date.tm_year + 1900, date.tm_mon + 1, date.tm_mday, date.tm_hour, date.tm_min,
                    date.tm_sec);
}

void begin_run_page(const struct summary *summary, struct text *out)
{
    struct text title = {0};
    add_short_command(&title, summary, MAX_TITLE_COLUMNS);
    text_add(&title, title.length == 0 ? "Energy report" : "");

    struct text subtitle = {0};
    if (summary->hosts.count == 1)
        text_add(&subtitle, summary->hosts.items[0].name);
    else
        text_printf(&subtitle, "%s hosts", number_label((double)summary->hosts.count).text);
    add_date(&subtitle, summary->start_unix_s);
    html_begin(out, text_string(&title), text_string(&subtitle));
    text_free(&title);
    text_free(&subtitle);
}

static void add_energy_card(const struct summary *summary, struct text *out)
{
    const struct total *total = &summary->total;
    bool known = isfinite(total->energy_j);
    struct text detail = {0};
    text_add(&detail, known ? watt_hours_label(total->energy_j).text : "");
    add_counted_devices(&detail, summary, false);
    struct text warning = {0};
    text_add(&warning, summary->estimated ? "A model, not a measurement. " : "");
    text_add(&warning, known && !summary->complete ? INCOMPLETE_WARNING : "");
    html_card(out, (struct card){energy_title(summary),
                                 uncertain_energy_label(total->energy_j, total->uncertainty_j).text,
                                 text_string(&detail), text_string(&warning)});
    text_free(&detail);
    text_free(&warning);
}

static void add_system_card(const struct summary *summary, struct text *out)
{
    struct text detail = {0};
    text_add(&detail, watt_hours_label(summary->system_energy_j).text);
    add_counted_devices(&detail, summary, true);
    html_card(out, (struct card){"System", energy_label(summary->system_energy_j).text,
                                 text_string(&detail),
                                 summary->system_complete ? NULL : INCOMPLETE_WARNING});
    text_free(&detail);
}

static void add_total_cards(const struct summary *summary, struct text *out)
{
    const struct total *total = &summary->total;
    html_card(out,
              (struct card){"Power", power_label(total->mean_power_w).text,
                            summary->estimated ? "on average, estimated" : "on average", NULL});
    html_card(out, (struct card){"Time", duration_label(total->duration_s).text, NULL,
                                 ending_label(&summary->outcome).text});
    if (has_wider_system(summary))
        add_system_card(summary, out);
}

static void add_window_work_card(const struct summary *summary, struct window_work leading,
                                 struct text *out)
{
    const struct window_summary *window = leading.window;
    struct text title = {0};
    text_printf(&title, "%s, in \"%s\"", leading.work->unit, window->name);
    struct text detail = {0};
    text_printf(&detail, "%s in all, %s,", number_label(leading.work->amount).text,
                speed_label(&window->total, leading.work).text);
    add_window_devices(&detail, summary, window);
    text_add(&detail, summary->estimated ? ", estimated" : "");
    struct text warning = {0};
    text_add(&warning, window_caveat(window).text);
    if (window->method == WINDOW_UNRESOLVED)
        text_add(next_remark(&warning), window_method_meaning(window->method));
    html_card(out, (struct card){text_string(&title),
                                 efficiency_label(&window->total, leading.work).text,
                                 text_string(&detail), text_string(&warning)});
    text_free(&title);
    text_free(&detail);
    text_free(&warning);
}

/* Those of work, or all the others. Returns how many. */
static size_t add_figure_cards(const struct figure_lines *lines, bool of_work, struct text *out)
{
    size_t count = 0;
    for (size_t i = 0; i < lines->count; i++) {
        const struct figure_line *line = &lines->items[i];
        if ((strcmp(line->title, WORK_TITLE) == 0) != of_work)
            continue;
        html_card(out,
                  (struct card){line->title, line->value.text, text_string(&line->detail), NULL});
        count++;
    }
    return count;
}

static void begin_next_cards(struct text *out)
{
    html_cards_end(out);
    html_cards_begin(out);
}

/* Whoever counts work wants its energy, so that comes beside the total. */
static void add_cards(const struct summary *summary, struct text *out)
{
    struct figure_lines lines = {0};
    out->failed |= !figure_lines_make(summary, &lines);
    struct window_work leading[MAX_LEADING_WORK];
    size_t leading_count = leading_work(summary, leading);
    html_cards_begin(out);
    add_energy_card(summary, out);
    size_t work_count = add_figure_cards(&lines, true, out) + leading_count;
    for (size_t i = 0; i < leading_count; i++)
        add_window_work_card(summary, leading[i], out);
    /* One more card fits beside the totals. */
    if (work_count > 1)
        begin_next_cards(out);
    add_total_cards(summary, out);
    if (work_count <= 1 && lines.count + leading_count > 1)
        begin_next_cards(out);
    add_figure_cards(&lines, false, out);
    html_cards_end(out);
    figure_lines_free(&lines);
}

static void add_note(void *self, const struct folded_note *note)
{
    struct text *out = self;
    if (!*note->extent.text) {
        html_note(out, text_string(&note->lines[0]));
        return;
    }
    text_add(out, "<details class=\"note\"><summary>");
    html_element(out, "strong", NULL, note->extent.text);
    text_add_char(out, ' ');
    html_text(out, text_string(&note->lines[0]));
    text_add(out, "</summary><ul>\n");
    for (size_t i = 1; i < note->line_count; i++)
        html_element(out, "li", NULL, text_string(&note->lines[i]));
    if (note->omitted > 0)
        text_printf(out, "<li>... and %s more; --json has them all.</li>",
                    number_label((double)note->omitted).text);
    text_add(out, "</ul></details>\n");
}

void render_html(const struct summary *summary, struct text *out)
{
    begin_run_page(summary, out);
    add_cards(summary, out);
    if (!summary->estimated && isfinite(summary->total.uncertainty_j))
        html_element(out, "p", "remark", uncertainty_meaning(summary));
    out->failed |= !for_each_folded_note(summary, add_note, out);
    add_tuning_section(summary, out);
    add_part_section(summary, out);
    add_share_section(summary, out);
    add_window_section(summary, out);
    if (summary->curves.out_of_memory)
        html_note(out, "There was not enough memory for the charts. The figures are not affected.");
    else
        add_chart_section(summary, out);
    add_host_section(summary, out);
    add_channel_section(summary, out);
    html_end(out);
}
