#include "render/markdown/setup.h"

#include "render/markdown/document.h"
#include "render/phrases.h"

#define MAX_NAMED 4 /* models or drivers */
#define MAX_COMMAND_COLUMNS 200

/* How often each of the first few strings came. Empty when zeroed. */
struct name_counts {
    const char *names[MAX_NAMED];
    size_t counts[MAX_NAMED];
    size_t count, others;
};

static void count_name(struct name_counts *seen, const char *name)
{
    size_t at = 0;
    while (at < seen->count && strcmp(seen->names[at], name) != 0)
        at++;
    if (at == MAX_NAMED) {
        seen->others++;
        return;
    }
    seen->count += at == seen->count;
    seen->names[at] = name;
    seen->counts[at]++;
}

/* Whether it is in the total, or part of something that is. */
static bool is_covered(const struct summary *summary, const struct channel_summary *entry)
{
    while (!entry->in_total && entry->parent_index >= 0)
        entry = &summary->channels.items[entry->parent_index];
    return entry->in_total;
}

/* A rail is no device. Under a node's meter a GPU may have two sensors, of which one counts. */
static bool is_counted_accelerator(const struct summary *summary,
                                   const struct channel_summary *entry)
{
    return kind_is_accelerator(entry->channel.kind) && !entry->channel.gated &&
           (entry->in_total || (entry->in_kind_total && is_covered(summary, entry)));
}

void add_hardware(struct text *out, const struct summary *summary)
{
    struct name_counts models = {0};
    size_t hosts = 0;
    size_t last_host = SIZE_MAX;
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (!is_counted_accelerator(summary, entry))
            continue;
        if (*entry->channel.name)
            count_name(&models, entry->channel.name);
        else
            models.others++;
        hosts += entry->host_index != last_host;
        last_host = entry->host_index;
    }
    if (models.count == 0)
        return;
    for (size_t i = 0; i < models.count; i++)
        text_printf(out, "%s%s × %s", list_separator(i, models.count + (models.others > 0)),
                    number_label((double)models.counts[i]).text, models.names[i]);
    if (models.others > 0)
        text_printf(out, " and %s more", number_label((double)models.others).text);
    if (hosts > 1)
        text_printf(out, " on %s hosts", number_label((double)hosts).text);
}

static void add_drivers(struct text *out, const struct summary *summary)
{
    struct name_counts drivers = {0};
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (*entry->channel.driver_version && is_covered(summary, entry))
            count_name(&drivers, entry->channel.driver_version);
    }
    for (size_t i = 0; i < drivers.count; i++)
        text_printf(out, "%s%s", list_separator(i, drivers.count + (drivers.others > 0)),
                    drivers.names[i]);
    text_add(out, drivers.others > 0 ? " and others" : "");
}

/* BIT(kind) and BIT(method) for each channel in the total. */
struct counted {
    unsigned kinds, methods;
    bool has_accelerator; /* in the total or not */
};

static struct counted counted_of(const struct summary *summary)
{
    struct counted counted = {0};
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        counted.has_accelerator |= kind_is_accelerator(entry->channel.kind);
        if (!entry->in_total)
            continue;
        counted.kinds |= BIT(entry->channel.kind);
        counted.kinds |= notes_have(&entry->notes, NOTE_INCLUDES_CPU) ? BIT(KIND_CPU) : 0;
        counted.methods |= BIT(entry->figures.method) & ~BIT(METHOD_NONE);
    }
    return counted;
}

static const char *method_phrase(const struct summary *summary)
{
    unsigned methods = counted_of(summary).methods;
    if (summary->estimated)
        return "a model of the CPUs' load, not a measurement";
    if (methods == BIT(METHOD_COUNTER))
        return "the hardware's energy counters";
    if (methods == BIT(METHOD_POWER))
        return "power readings, integrated over time";
    return methods ? "energy counters where they could be used, and otherwise integrated power"
                   : "";
}

static void add_scope_sentence(struct text *out, const struct summary *summary)
{
    struct counted counted = counted_of(summary);
    text_add(out, " The energy is that of whole devices, with their idle draw and any other work "
                  "on them, and leaves out ");
    if (counted.kinds == BIT(KIND_NODE)) {
        text_add(out, "what lies outside a node, such as the network and the building's cooling.");
        return;
    }
    /* A module or a node may hold any of these. */
    unsigned absent = counted.kinds & (BIT(KIND_MODULE) | BIT(KIND_NODE)) ? 0 : ~counted.kinds;
    bool lacks_accelerators = absent & BIT(KIND_GPU) && absent & BIT(KIND_IPU);
    text_printf(out, "%s%s%sthe rest of %s, the network and the building's cooling.",
                lacks_accelerators && counted.has_accelerator ? "the accelerators, " : "",
                absent & BIT(KIND_CPU) ? "the CPUs, " : "",
                absent & BIT(KIND_MEMORY) ? "main memory, " : "",
                counted.kinds & BIT(KIND_NODE) ? "any node that has no meter" : "the machine");
}

bool is_from_log(const struct summary *summary)
{
    return !*summary->provenance.joules_version && summary->command.count == 0 &&
           summary->parts.count == 0;
}

/* The figures are always this release's, whichever took the readings. */
static void add_versions(struct text *out, const struct summary *summary)
{
    const char *recorder = summary->provenance.joules_version;
    text_add(out, "joules " JOULES_VERSION);
    if (is_from_log(summary))
        text_add(out, " from a log");
    else if (!*recorder)
        text_add(out, " from recordings");
    else if (strcmp(recorder, JOULES_VERSION) != 0)
        text_printf(out, " from a recording by joules %s", recorder);
}

void add_setup_sentences(struct text *out, const struct summary *summary)
{
    const char *method = method_phrase(summary);
    if (!*method)
        return;
    struct text drivers = {0};
    add_drivers(&drivers, summary);
    add_scope_sentence(out, summary);
    text_add(out, " It was calculated by ");
    add_versions(out, summary);
    text_printf(out, ", using %s", method);
    if (drivers.length > 0)
        text_printf(out, " (driver %s)", text_string(&drivers));
    text_add_char(out, '.');
    out->failed |= drivers.failed;
    text_free(&drivers);
}

static void add_row(struct grid *grid, const char *title, const char *value)
{
    if (*value)
        grid_add_row(grid, STYLE_PLAIN, (const char *[]){title, value});
}

static void add_phrase_row(struct grid *grid, const char *title, const struct summary *summary,
                           void (*add_phrase)(struct text *, const struct summary *))
{
    struct text value = {0};
    add_phrase(&value, summary);
    add_row(grid, title, text_string(&value));
    grid->failed |= value.failed;
    text_free(&value);
}

static void add_date(struct text *out, const struct summary *summary)
{
    struct tm date;
    if (utc_date(summary->start_unix_s, &date))
        text_printf(out, "%d-%02d-%02d (UTC)", date.tm_year + 1900, date.tm_mon + 1, date.tm_mday);
}

static void add_labels(struct text *out, const struct summary *summary)
{
    const struct tags *labels = summary->provenance.labels;
    for (unsigned i = 0; labels && i < labels->count; i++)
        text_printf(out, "%s%s=%s", i > 0 ? ", " : "", labels->items[i].key,
                    labels->items[i].value);
}

void add_setup_rows(struct grid *grid, const struct summary *summary)
{
    add_row(grid, "Scope", counted_of(summary).kinds ? scope_name(summary->scope) : "");
    add_phrase_row(grid, "Hardware", summary, add_hardware);
    add_row(grid, "Method", method_phrase(summary));
    add_phrase_row(grid, "Driver", summary, add_drivers);
    add_phrase_row(grid, "Software", summary, add_versions);
    add_phrase_row(grid, "Started", summary, add_date);
    add_phrase_row(grid, "Labels", summary, add_labels);
}

void add_command_code(struct text *out, const struct summary *summary)
{
    struct text command = {0};
    add_short_command(&command, summary, MAX_COMMAND_COLUMNS);
    markdown_code(out, text_string(&command));
    out->failed |= command.failed;
    text_free(&command);
}
