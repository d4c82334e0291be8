#include "report/table.h"

#include "report/table_parts.h"
#include "report/units.h"

#include <math.h>

const char *energy_title(const struct summary *summary)
{
    return summary->estimated ? "Estimate" : "Energy";
}

void add_omitted_remark(struct grid *grid, size_t omitted, const char *what)
{
    if (omitted == 0)
        return;
    struct text remark = {0};
    text_printf(&remark, "... and %s more %s; --json has them all",
                number_label((double)omitted).text, what);
    grid_add_remark(grid, STYLE_FAINT, text_string(&remark));
    text_free(&remark);
}

void add_slowdowns(struct text *out, const double *shares)
{
    const char *separator = "";
    /* The reasons before this one mean that the GPU was idle, or ran at the clock asked for. */
    for (enum throttle_reason reason = THROTTLE_SW_POWER_CAP; reason < THROTTLE_REASON_COUNT;
         reason++) {
        if (shares[reason] > 0) {
            text_printf(out, "%s%s %s", separator, throttle_reason_name(reason),
                        percent_label(shares[reason]).text);
            separator = ", ";
        }
    }
}

void render_table(const struct summary *summary, bool colour, struct text *out)
{
    struct page page = {out, colour};
    add_headline(summary, page);
    add_host_table(summary, page);
    add_channel_tables(summary, page);
    add_window_table(summary, page);
    add_note_list(summary, page);
    if (!summary->estimated && isfinite(summary->total.uncertainty_j)) {
        text_add_char(out, '\n');
        page_paragraph(
            page, (struct paragraph){.style = STYLE_FAINT, .indent = 2}, "%s",
            "± covers sampling and timing. Sensor calibration, about ±5%, comes on top.");
    }
}
