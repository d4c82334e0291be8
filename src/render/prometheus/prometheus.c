#include "render/prometheus/prometheus.h"

#include "base/escape.h"

#include <math.h>

/* A metric's name, and whether its HELP and TYPE lines are still to come. */
struct family {
    const char *name, *type, *help;
    struct text *out;
    bool begun;
};

static void add_label(struct text *out, const char *lead, const char *name, const char *value)
{
    static const struct escapes escapes = {{['"'] = "\\\"", ['\\'] = "\\\\"}};
    text_printf(out, "%s%s=\"", lead, name);
    add_escaped(out, value, &escapes);
    text_add_char(out, '"');
}

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

static void begin_sample(struct family *family)
{
    if (!family->begun)
        text_printf(family->out, "# HELP joules_%s %s\n# TYPE joules_%s %s\n", family->name,
                    family->help, family->name, family->type);
    family->begun = true;
    text_printf(family->out, "joules_%s", family->name);
}

static void end_sample(struct family *family, double value)
{
    text_add_char(family->out, ' ');
    text_add_decimal(family->out, value, 3);
    text_add_char(family->out, '\n');
}

/* `more` is names and values in turn, ending with NULL; or NULL. */
static void add_sample(struct family *family, const struct channel_summary *entry,
                       const char *const *more, double value)
{
    if (!isfinite(value))
        return;
    struct text *out = family->out;
    begin_sample(family);
    add_label(out, "{", "channel", entry->channel.id);
    add_label(out, ",", "kind", kind_name(entry->channel.kind));
    add_label(out, ",", "in_total", truth(entry->in_total));
    add_label(out, ",", "in_system_total", truth(entry->in_system_total));
    add_label(out, ",", "estimated", truth(entry->channel.estimated));
    for (; more && *more; more += 2)
        add_label(out, ",", more[0], more[1]);
    text_add_char(out, '}');
    end_sample(family, value);
}

static void add_counters(const struct snapshot *snapshot, struct text *out)
{
    const struct channel_summary *entries = snapshot->summary.channels.items;
    size_t count = snapshot->summary.channels.count;
    struct family energy = {"energy_joules_total", "counter",
                            "Energy used. Channels may overlap: to add them up, select "
                            "in_total=\"true\" or in_system_total=\"true\".",
                            .out = out};
    for (size_t i = 0; i < count; i++)
        add_sample(&energy, &entries[i], NULL, snapshot->channels[i].energy_j);

    struct family throttle = {"throttle_seconds_total", "counter",
                              "Time under each of nvidia-smi's throttle reasons. They may overlap.",
                              .out = out};
    for (size_t i = 0; i < count; i++)
        for (enum throttle_reason reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            add_sample(&throttle, &entries[i],
                       (const char *[]){"reason", throttle_reason_name(reason), NULL},
                       snapshot->channels[i].throttle_s[reason]);

    struct family measured = {"sensor_measured_seconds_total", "counter",
                              "Time for which the energy is known.", .out = out};
    for (size_t i = 0; i < count; i++)
        add_sample(&measured, &entries[i], NULL, snapshot->channels[i].measured_s);
}

static void add_gauges(const struct snapshot *snapshot, struct text *out)
{
    FOR_EACH_QUANTITY (quantity, ALL_QUANTITIES) {
        const struct quantity_info *info = &quantity_table[quantity];
        struct family family = {info->metric.name, "gauge", info->metric.help, .out = out};
        for (size_t i = 0; family.name && i < snapshot->summary.channels.count; i++)
            add_sample(&family, &snapshot->summary.channels.items[i], NULL,
                       info->metric.scale * snapshot->channels[i].now[quantity]);
    }
}

/* Two notes may share a code, but two samples may not share their labels. */
static bool is_first_of_its_code(const struct notes *notes, size_t index)
{
    struct notes earlier = *notes;
    earlier.list.count = index;
    return !notes_have_named(&earlier, notes->list.items[index].code);
}

static void add_health(const struct snapshot *snapshot, struct text *out)
{
    const struct channel_summary *entries = snapshot->summary.channels.items;
    size_t count = snapshot->summary.channels.count;
    struct family up = {"sensor_up", "gauge", "Whether the power is known now.", .out = out};
    for (size_t i = 0; i < count; i++)
        add_sample(&up, &entries[i], NULL, !isnan(snapshot->channels[i].now[POWER_W]));

    struct family note = {"sensor_note", "gauge",
                          "A note that a summary since the start would have, by its code.",
                          .out = out};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < entries[i].notes.list.count; j++)
            if (is_first_of_its_code(&entries[i].notes, j))
                add_sample(&note, &entries[i],
                           (const char *[]){"code", entries[i].notes.list.items[j].code, NULL}, 1);

    struct family info = {"sensor_info", "gauge", "Who the sensor is, and how energy is found.",
                          .out = out};
    for (size_t i = 0; i < count; i++) {
        const char *method = method_name(entries[i].figures.method);
        add_sample(&info, &entries[i],
                   (const char *[]){"uid", entries[i].channel.uid, "name", entries[i].channel.name,
                                    "method", method ? method : "none", NULL},
                   1);
    }
}

void render_prometheus(const struct snapshot *snapshot, struct text *out)
{
    add_counters(snapshot, out);
    add_gauges(snapshot, out);
    add_health(snapshot, out);
    const struct summary *summary = &snapshot->summary;
    struct family time = {"timestamp_seconds", "gauge",
                          "When these figures were made, as Unix time.", .out = out};
    begin_sample(&time);
    end_sample(&time, summary->start_unix_s + summary->total.duration_s);
}
