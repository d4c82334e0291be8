/* The top of the table: what ran, and the figures that most people came for. */
#include "report/escape.h"
#include "report/table_parts.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

#define VALUE_COLUMN 12

static void add_command_word(struct text *out, const char *word)
{
    bool quoted = !*word || strpbrk(word, " \t\n\"'\\$&|;<>()*?");
    text_add(out, quoted ? " '" : " ");
    add_printable(out, word);
    text_add(out, quoted ? "'" : "");
}

static void add_title(const struct summary *summary, struct page page)
{
    struct text title = {0};
    text_add(&title, "joules:");
    for (size_t i = 0; i < summary->command.count; i++)
        add_command_word(&title, summary->command.items[i]);
    if (summary->command.count == 0)
        text_add(&title, " summary");
    struct label ending = {""};
    if (summary->outcome.signal > 0)
        ending = label_printf(" (killed by signal %d)", summary->outcome.signal);
    else if (summary->outcome.exit_code > 0)
        ending = label_printf(" (exit status %d)", summary->outcome.exit_code);
    page_add_cut(page, STYLE_STRONG, text_string(&title), PAGE_WIDTH - strlen(ending.text));
    page_add(page, STYLE_WARNING, ending.text);
    text_add(page.out, "\n\n");
    text_free(&title);
}

/* "4 GPUs and the CPU": the channels in one of the two totals. */
static void add_cover(struct text *out, const struct summary *summary, bool system)
{
    static const char *const nouns[KIND_COUNT] = {
        [KIND_GPU] = "GPU", [KIND_IPU] = "IPU",       [KIND_MODULE] = "module",
        [KIND_CPU] = "CPU", [KIND_MEMORY] = "memory", [KIND_NODE] = "whole node",
    };
    size_t counts[KIND_COUNT] = {0};
    size_t kinds = 0;
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (system ? entry->in_system_total : entry->in_total)
            kinds += counts[entry->channel.kind]++ == 0;
    }
    for (size_t kind = 0, named = 0; kind < KIND_COUNT; kind++) {
        if (counts[kind] == 0)
            continue;
        text_add(out, named == 0 ? " for " : list_separator(named, kinds));
        named++;
        /* How many sensors a CPU or its memory has says nothing about how many there are. */
        if (kind == KIND_CPU || kind == KIND_MEMORY)
            text_add(out, nouns[kind]);
        else
            text_printf(out, "%s %s%s", number_label((double)counts[kind]).text, nouns[kind],
                        counts[kind] == 1 ? "" : "s");
    }
    size_t hosts = 0;
    for (size_t i = 0; i < summary->hosts.count; i++)
        hosts += system || summary->hosts.items[i].scope == summary->scope;
    if (kinds > 0 && hosts > 1)
        text_printf(out, " on %s hosts", number_label((double)hosts).text);
}

static void add_line(struct page page, const char *title, enum style style, const char *value)
{
    struct label lead = label_printf("  %s", title);
    page_paragraph(page, (struct paragraph){lead.text, STYLE_PLAIN, style, VALUE_COLUMN}, "%s",
                   value);
}

static void add_energy(const struct summary *summary, struct page page)
{
    const struct total *total = &summary->total;
    struct text line = {0};
    text_add(&line, uncertain_energy_label(total->energy_j, total->uncertainty_j).text);
    if (isfinite(total->energy_j))
        text_printf(&line, " (%s)", watt_hours_label(total->energy_j).text);
    add_cover(&line, summary, false);
    if (summary->estimated)
        text_add(&line, ": a model, not a measurement");
    add_line(page, energy_title(summary), STYLE_STRONG, text_string(&line));
    text_free(&line);
}

static void add_system_energy(const struct summary *summary, struct page page)
{
    bool differs = false;
    for (size_t i = 0; i < summary->channels.count; i++)
        differs |=
            summary->channels.items[i].in_total != summary->channels.items[i].in_system_total;
    if (!differs || !isfinite(summary->system_energy_j))
        return;
    struct text line = {0};
    text_printf(&line, "%s (%s)", energy_label(summary->system_energy_j).text,
                watt_hours_label(summary->system_energy_j).text);
    add_cover(&line, summary, true);
    add_line(page, "System", STYLE_PLAIN, text_string(&line));
    text_free(&line);
}

void add_headline(const struct summary *summary, struct page page)
{
    const struct total *total = &summary->total;
    add_title(summary, page);
    add_energy(summary, page);
    if (!summary->complete && isfinite(total->energy_j))
        add_line(page, "", STYLE_WARNING,
                 "Incomplete: part of the run is missing from this figure.");
    add_system_energy(summary, page);
    if (isfinite(total->mean_power_w))
        add_line(page, "Power", STYLE_PLAIN,
                 label_printf("%s on average%s", power_label(total->mean_power_w).text,
                              summary->estimated ? ", estimated" : "")
                     .text);
    add_line(page, "Time", STYLE_PLAIN, duration_label(total->duration_s).text);
}
