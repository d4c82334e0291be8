#include "tools/common/inventory_view.h"

#include "base/units.h"
#include "render/json/json.h"
#include "render/text/grid.h"
#include "sensors/selection.h"
#include "tools/common/console.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static bool is_available(const struct driver *driver)
{
    return !driver->hung && discovery_is_readable(&driver->found);
}

static const char *parent_id(const struct inventory *inventory, const struct inventory_entry *entry)
{
    const struct inventory_entry *parent = parent_entry(inventory, entry);
    return parent ? parent->sensor->channel.id : NULL;
}

/* Whether it has a working counter is known only once that has been read, so this does not say. */
static const char *state_of(const struct channel *channel)
{
    if (channel->estimated)
        return "estimate";
    return channel->quantities & ENERGY_QUANTITIES ? "readable" : "unreadable";
}

static void add_channel_grid(const struct inventory *inventory, struct page page)
{
    struct grid grid = {.columns = {{"Channel", COLUMN_ID},
                                    {"Name", COLUMN_NAME},
                                    {"Kind", COLUMN_WORD},
                                    {"State", COLUMN_WORD},
                                    {"Part of", COLUMN_ID},
                                    {"Selected", COLUMN_WORD}}};
    for (size_t i = 0; i < inventory->entries.count; i++) {
        const struct inventory_entry *entry = &inventory->entries.items[i];
        const struct channel *channel = &entry->sensor->channel;
        const char *parent = parent_id(inventory, entry);
        grid_add_row(&grid, entry->selected ? STYLE_PLAIN : STYLE_FAINT,
                     (const char *[]){channel->id, channel->name, kind_name(channel->kind),
                                      state_of(channel), parent ? parent : "",
                                      entry->selected ? "yes" : "no"});
        if (kind_is_accelerator(channel->kind) && strcmp(channel->uid, channel->id) != 0)
            grid_add_remark(&grid, STYLE_FAINT, channel->uid);
        for (size_t note = 0; note < entry->sensor->notes.list.count; note++)
            grid_add_remark(&grid, STYLE_WARNING, entry->sensor->notes.list.items[note].text);
    }
    page_add(page, STYLE_STRONG, inventory->entries.count > 0 ? "Channels\n" : "No channels\n");
    grid_finish(&grid, page);
}

static void add_absent_sources(const struct inventory *inventory, struct page page)
{
    const char *title = "\nAbsent sources\n\n";
    for (size_t i = 0; i < inventory->drivers.count; i++) {
        const struct driver *driver = inventory->drivers.items[i];
        if (is_available(driver))
            continue;
        page_add(page, STYLE_STRONG, title);
        title = "";
        struct label lead = label_printf("  %s", driver->source->name);
        page_paragraph(page, (struct paragraph){.lead = lead.text, .indent = 13}, "%s",
                       driver->found.reason.message);
        if (*driver->found.remedy.message)
            page_paragraph(page, (struct paragraph){.style = STYLE_FAINT, .indent = 13}, "%s",
                           driver->found.remedy.message);
    }
}

static void add_json_channel(struct json *json, const struct inventory *inventory,
                             const struct inventory_entry *entry)
{
    const struct channel *channel = &entry->sensor->channel;
    json_open(json, NULL, '{');
    json_string(json, "id", channel->id);
    json_string(json, "uid", channel->uid);
    json_string(json, "name", channel->name);
    json_string(json, "kind", kind_name(channel->kind));
    json_string(json, "source", entry->driver->source->name);
    json_string(json, "parent", parent_id(inventory, entry));
    json_bool(json, "selected", entry->selected);
    json_bool(json, "shared", channel->shared);
    json_bool(json, "estimated", channel->estimated);
    json_bool(json, "readable", channel->quantities & ENERGY_QUANTITIES);
    json_number(json, "rated_power_w", channel->rated_power_w > 0 ? channel->rated_power_w : NAN);
    json_notes(json, "notes", &entry->sensor->notes);
    json_close(json, '}');
}

static void add_json_source(struct json *json, const struct driver *driver)
{
    bool available = is_available(driver);
    json_open(json, NULL, '{');
    json_string(json, "name", driver->source->name);
    json_bool(json, "available", available);
    json_string(json, "reason", available ? NULL : driver->found.reason.message);
    json_string(json, "remedy", available ? NULL : driver->found.remedy.message);
    json_close(json, '}');
}

void render_sources(const struct inventory *inventory, struct page page)
{
    text_add(page.out, inventory->notes.list.count > 0 ? "\n" : "");
    for (size_t i = 0; i < inventory->notes.list.count; i++)
        page_note(page, inventory->notes.list.items[i].text);
    add_absent_sources(inventory, page);
}

void json_sources(struct json *json, const struct inventory *inventory)
{
    json_open(json, "sources", '[');
    for (size_t i = 0; i < inventory->drivers.count; i++)
        add_json_source(json, inventory->drivers.items[i]);
    json_close(json, ']');
    json_notes(json, "notes", &inventory->notes);
}

void render_inventory_table(const struct inventory *inventory, struct page page)
{
    add_channel_grid(inventory, page);
    render_sources(inventory, page);
}

void render_inventory_json(const struct inventory *inventory, struct text *out)
{
    struct json json = {.out = out};
    json_open(&json, NULL, '{');
    json_integer(&json, "schema", 1);

    json_open(&json, "channels", '[');
    for (size_t i = 0; i < inventory->entries.count; i++)
        add_json_channel(&json, inventory, &inventory->entries.items[i]);
    json_close(&json, ']');

    json_open_inline(&json, "gpus", '[');
    for (size_t i = 0; i < inventory->gpus.count; i++)
        json_string(&json, NULL,
                    inventory->entries.items[inventory->gpus.items[i]].sensor->channel.id);
    json_close(&json, ']');

    json_sources(&json, inventory);
    json_close(&json, '}');
}

int print_table_and_json(struct text *table, struct text *json, struct output_file *file)
{
    if (output_file_is_stdout(file))
        text_free(table);
    bool written = output_file_replace(file, json);
    int status = print_text(table, STDOUT_FILENO);
    return written ? status : STATUS_FAILED;
}
