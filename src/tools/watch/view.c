#include "tools/watch/view.h"

#include "base/escape.h"
#include "render/phrases.h"
#include "tools/watch/table.h"

#include <math.h>

#define FIXED_LINES 3 /* the headline, the titles and the foot */
#define NARROWEST 4

void live_view_remember(struct live_view *view, const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->summary.channels.count; i++) {
        const double *now = snapshot->channels[i].now;
        view->power_w[i][view->frames % HISTORY_FRAMES] = (float)now[POWER_W];
        if (now[POWER_LIMIT_W] > 0)
            view->limit_w[i] = now[POWER_LIMIT_W];
    }
    view->frames++;
}

/* Ends the line, and frees the text. */
static void add_cut_line(const struct live_view *view, enum style style, struct text *raw,
                         struct page page)
{
    struct text printable = {0};
    add_printable(&printable, text_string(raw));
    page_add_cut(page, style, text_string(&printable), view->width);
    text_add_char(page.out, '\n');
    text_free(&printable);
    text_free(raw);
}

static void add_headline(const struct live_view *view, const struct snapshot *snapshot,
                         struct page page)
{
    const struct summary *summary = &snapshot->summary;
    double power_w = 0;
    for (size_t i = 0; i < summary->channels.count; i++)
        power_w += summary->channels.items[i].in_total ? snapshot->channels[i].now[POWER_W] : 0;
    bool known = isfinite(summary->total.energy_j);
    double seconds = floor(summary->total.duration_s);
    struct text line = {0};
    text_printf(&line, "%s %s%s in %s", energy_title(summary),
                energy_label(summary->total.energy_j).text,
                known && !summary->complete ? " (incomplete)" : "",
                (seconds < 120 ? label_printf("%.0f s", seconds) : duration_label(seconds)).text);
    if (known && isfinite(power_w))
        text_printf(&line, ", now %s", power_label(power_w).text);
    if (summary->hosts.count > 0)
        text_printf(&line, ", on %s", summary->hosts.items[0].name);
    add_cut_line(view, STYLE_STRONG, &line, page);
}

static bool was_said(const struct summary *summary, size_t channel, const char *code)
{
    for (size_t i = 0; i < channel; i++)
        if (notes_have_named(&summary->channels.items[i].notes, code))
            return true;
    return false;
}

/* A line for each kind of trouble that the sensors have. The whole notes follow when it ends. */
static void add_notes(const struct live_view *view, const struct summary *summary, size_t room,
                      struct page page)
{
    for (size_t channel = 0; channel < summary->channels.count; channel++) {
        const struct channel_summary *entry = &summary->channels.items[channel];
        for (size_t i = 0; i < entry->notes.list.count && room > 0; i++) {
            const struct note *note = &entry->notes.list.items[i];
            if (was_said(summary, channel, note->code))
                continue;
            size_t others = 0;
            for (size_t later = channel + 1; later < summary->channels.count; later++)
                others += notes_have_named(&summary->channels.items[later].notes, note->code);
            struct text line = {0};
            text_printf(&line, "%s%s: %s", entry->channel.id,
                        others ? label_printf(" and %zu more", others).text : "", note->text);
            add_cut_line(view, STYLE_WARNING, &line, page);
            room--;
        }
    }
}

static void add_foot(const struct live_view *view, const struct summary *summary, size_t shown,
                     struct page page)
{
    bool has_uncounted = false;
    for (size_t i = 0; i < shown; i++)
        has_uncounted |= !summary->channels.items[i].in_total;
    struct text line = {0};
    if (shown < summary->channels.count)
        text_printf(&line, "... and %zu more: make the window taller, or use --devices. ",
                    summary->channels.count - shown);
    else if (has_uncounted)
        text_add(&line, "+ counts towards the top line. ");
    text_add(&line, "Press q to stop.");
    add_cut_line(view, STYLE_FAINT, &line, page);
}

void render_live_view(const struct live_view *view, const struct snapshot *snapshot,
                      struct page page)
{
    if (view->width < NARROWEST || view->height == 0)
        return;
    add_headline(view, snapshot, page);
    if (view->height <= FIXED_LINES)
        return;
    size_t room = view->height - FIXED_LINES;
    size_t count = snapshot->summary.channels.count;
    size_t shown = count < room ? count : room;
    room -= shown;
    bool is_roomy = room >= 4;
    text_add(page.out, is_roomy ? "\n" : "");
    add_live_table(view, snapshot, shown, page);
    text_add(page.out, is_roomy ? "\n" : "");
    add_notes(view, &snapshot->summary, is_roomy ? room - 2 : room, page);
    add_foot(view, &snapshot->summary, shown, page);
}
