#include "sensors/selection.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

/* Containment is a few levels deep. The limit guards against a loop. */
#define MAX_DEPTH 8
#define MAX_IDS_SHOWN 12

/* Copies the next item of a comma-separated list, less the spaces around it. */
static bool next_item(const char **list, char *item, size_t size)
{
    if (!*list)
        return false;
    const char *begin = *list + strspn(*list, " ");
    size_t length = strcspn(begin, ",");
    *list = begin[length] ? begin + length + 1 : NULL;
    while (length > 0 && begin[length - 1] == ' ')
        length--;
    copy_string(item, length < size ? length + 1 : size, begin);
    return true;
}

static bool fail_unknown_source(const char *name, struct error *error)
{
    struct text names = {0};
    for (size_t i = 0; all_sources[i]; i++)
        text_printf(&names, "%s%s", i ? ", " : "", all_sources[i]->name);
    fail(error, "there is no source \"%s\"; choose from %s", name, text_string(&names));
    text_free(&names);
    return false;
}

/* --meter-command asks for its source by itself. */
static bool is_asked_for(const struct selection *selection, const struct source *source)
{
    return source == &meter_source && selection->meter_command && !selection->meter_from_outer_run;
}

bool parse_sources(const struct selection *selection, unsigned *sources, struct error *error)
{
    const char *list = selection->sources;
    *sources = list ? 0 : 2 * estimate_bit() - 1;
    for (size_t i = 0; all_sources[i]; i++)
        *sources |= is_asked_for(selection, all_sources[i]) ? BIT(i) : 0;
    for (char name[64]; next_item(&list, name, sizeof name);) {
        size_t i = 0;
        while (all_sources[i] && strcasecmp(all_sources[i]->name, name) != 0)
            i++;
        if (!all_sources[i])
            return fail_unknown_source(name, error);
        *sources |= BIT(i);
    }
    return true;
}

unsigned estimate_bit(void)
{
    size_t last = 0;
    while (all_sources[last + 1])
        last++;
    return BIT(last);
}

bool check_present(const struct inventory *inventory, const struct selection *selection,
                   struct error *error)
{
    for (size_t i = 0; i < inventory->drivers.count; i++) {
        const struct driver *driver = inventory->drivers.items[i];
        if (driver->found.sensors.count == 0 &&
            (selection->sources || is_asked_for(selection, driver->source)))
            return fail(error, "the source %s was asked for, but is absent: %s. %s",
                        driver->source->name, driver->found.reason.message,
                        driver->found.remedy.message);
    }
    return true;
}

void note_if_absent(struct inventory *inventory, const struct driver *driver)
{
    if (driver->found.sensors.count == 0)
        notes_add(&inventory->notes, NOTE_SOURCE_ABSENT, "There is no %s: %s. %s",
                  driver->source->name, driver->found.reason.message, driver->found.remedy.message);
}

struct inventory_entry *parent_entry(const struct inventory *inventory,
                                     const struct inventory_entry *entry)
{
    const char *uid = entry->sensor->channel.parent_uid;
    for (size_t i = 0; *uid && i < inventory->entries.count; i++)
        if (strcmp(inventory->entries.items[i].sensor->channel.uid, uid) == 0)
            return &inventory->entries.items[i];
    return NULL;
}

bool is_assignable(const struct inventory_entry *entry)
{
    const struct sensor *sensor = entry->sensor;
    return kind_is_accelerator(sensor->channel.kind) && !sensor->channel.fallback &&
           !sensor->is_part && !sensor->superseded;
}

static bool fail_unknown_device(const struct inventory *inventory, const char *name,
                                struct error *error)
{
    struct text ids = {0};
    for (size_t i = 0; i < inventory->entries.count && i < MAX_IDS_SHOWN; i++)
        text_printf(&ids, "%s%s", i ? ", " : "", inventory->entries.items[i].sensor->channel.id);
    fail(error, "there is no device \"%s\"; this machine has %s%s (see `joules list`)", name,
         ids.length ? text_string(&ids) : "no sensor",
         inventory->entries.count > MAX_IDS_SHOWN ? ", ..." : "");
    text_free(&ids);
    return false;
}

static bool has_uid_prefix(const struct inventory_entry *entry, const char *prefix)
{
    const char *uid = entry->sensor->channel.uid;
    size_t length = strlen(prefix);
    /* A bare digit or two is far more likely to be meant as an index. */
    return length >= 4 &&
           (strncasecmp(uid, prefix, length) == 0 ||
            (strncmp(uid, "GPU-", 4) == 0 && strncasecmp(uid + 4, prefix, length) == 0));
}

/* Until its driver answers, a placeholder may be any device of its source, or any GPU by UUID. */
static bool select_placeholders(struct inventory *inventory, const char *name)
{
    bool any = false;
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct inventory_entry *entry = &inventory->entries.items[i];
        const char *source = entry->driver->source->name;
        bool may_match = strchr(name, ':') ? entry->driver->successor &&
                                                 strncmp(name, source, strlen(source)) == 0
                                           : is_assignable(entry);
        if (may_match && inventory_is_placeholder(inventory, entry))
            any = entry->selected = true;
    }
    return any;
}

static bool select_by_name(struct inventory *inventory, const char *name, struct error *error)
{
    struct inventory_entry *match = NULL;
    bool ambiguous = false;
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct inventory_entry *entry = &inventory->entries.items[i];
        const struct channel *channel = &entry->sensor->channel;
        if (strcmp(channel->id, name) == 0 || strcmp(channel->uid, name) == 0)
            return entry->selected = true;
        /* A GPU's module may be named after it, and comes with it anyway. */
        if (has_uid_prefix(entry, name) && channel->kind != KIND_MODULE) {
            ambiguous |= match != NULL;
            match = entry;
        }
    }
    if (ambiguous)
        return fail(error, "\"%s\" matches several devices; give more of the UUID", name);
    if (!match)
        return select_placeholders(inventory, name) || fail_unknown_device(inventory, name, error);
    return match->selected = true;
}

static bool select_listed(struct inventory *inventory, const char *list, struct error *error)
{
    for (char name[160]; next_item(&list, name, sizeof name);) {
        if (strcasecmp(name, "all") == 0)
            for (size_t i = 0; i < inventory->entries.count; i++)
                inventory->entries.items[i].selected |=
                    !inventory->entries.items[i].sensor->superseded;
        else if (!select_by_name(inventory, name, error))
            return false;
    }
    return true;
}

static bool select_visible(struct inventory *inventory, const struct selection *selection,
                           struct error *error)
{
    for (size_t i = 0; i < inventory->entries.count; i++)
        inventory->entries.items[i].selected = !is_assignable(&inventory->entries.items[i]) &&
                                               !inventory->entries.items[i].sensor->superseded;
    size_t count = selection->gpus ? selection->gpu_count : inventory->gpus.count;
    for (size_t i = 0; i < count; i++) {
        size_t gpu = selection->gpus ? (size_t)selection->gpus[i] : i;
        if (gpu >= inventory->gpus.count)
            return fail(error, "there is no GPU %d: this process sees %zu (see `joules list`)",
                        (int)gpu, inventory->gpus.count);
        inventory->entries.items[inventory->gpus.items[gpu]].selected = true;
    }
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct inventory_entry *entry = &inventory->entries.items[i];
        if (entry->sensor->is_part)
            entry->selected = parent_entry(inventory, entry)->selected;
    }
    return true;
}

/* A module is the job's if it holds one of the job's accelerators, unless it is built for several.
 */
static void claim_modules(struct inventory *inventory, bool others_are_foreign)
{
    bool has_allotted = false;
    bool has_own = false;
    for (size_t i = 0; i < inventory->entries.count; i++) {
        has_allotted |= is_assignable(&inventory->entries.items[i]);
        has_own |=
            is_assignable(&inventory->entries.items[i]) && inventory->entries.items[i].selected;
    }
    for (size_t i = 0; others_are_foreign && has_allotted && i < inventory->entries.count; i++) {
        struct channel *channel = &inventory->entries.items[i].sensor->channel;
        channel->foreign = channel->kind == KIND_MODULE && !channel->fallback;
        channel->foreign |= channel->fallback && !has_own && channel->kind <= KIND_MODULE;
    }
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct inventory_entry *entry = &inventory->entries.items[i];
        if (!entry->selected || !is_assignable(entry))
            continue;
        bool holds_several = false;
        for (int depth = 0; depth < MAX_DEPTH && (entry = parent_entry(inventory, entry));
             depth++) {
            holds_several |= entry->sensor->holds_several;
            if (entry->sensor->channel.kind == KIND_MODULE) {
                entry->selected = true;
                entry->sensor->channel.foreign = holds_several;
            }
        }
    }
}

/* A module's second meter, and its rails, are the job's exactly if the module is. */
static void follow_modules(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct sensor *sensor = inventory->entries.items[i].sensor;
        const struct inventory_entry *parent =
            parent_entry(inventory, &inventory->entries.items[i]);
        if (parent && parent->selected && parent->sensor->channel.kind == KIND_MODULE &&
            (sensor->is_part || sensor->channel.kind == KIND_MODULE)) {
            sensor->channel.foreign = parent->sensor->channel.foreign;
            sensor->channel.shared |= parent->sensor->channel.shared;
        }
    }
}

/* A board or module that also holds an accelerator of someone else's has their work in it. */
static void mark_shared_modules(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct inventory_entry *entry = &inventory->entries.items[i];
        if (!is_assignable(entry) || (entry->selected && !entry->sensor->channel.shared))
            continue;
        for (int depth = 0; depth < MAX_DEPTH && (entry = parent_entry(inventory, entry)); depth++)
            entry->sensor->channel.shared |= entry->sensor->channel.kind == KIND_MODULE;
    }
}

/* Containment passes through channels that are not selected. */
static void skip_unselected_parents(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->entries.count; i++) {
        struct inventory_entry *entry = &inventory->entries.items[i];
        struct inventory_entry *parent = parent_entry(inventory, entry);
        for (int depth = 0; depth < MAX_DEPTH && parent && !parent->selected; depth++)
            parent = parent_entry(inventory, parent);
        if (entry->selected && parent)
            COPY_STRING(entry->sensor->channel.parent_uid, parent->sensor->channel.uid);
    }
}

bool select_devices(struct inventory *inventory, const struct selection *selection,
                    struct error *error)
{
    if (selection->devices && selection->gpus)
        return fail(error, "both devices and GPU numbers were given; give one or the other");
    if (selection->devices ? !select_listed(inventory, selection->devices, error)
                           : !select_visible(inventory, selection, error))
        return false;
    claim_modules(inventory, !selection->devices);
    mark_shared_modules(inventory);
    follow_modules(inventory);
    skip_unselected_parents(inventory);
    size_t count = 0;
    for (size_t i = 0; i < inventory->entries.count; i++)
        count += inventory->entries.items[i].selected;
    return count <= MAX_CHANNELS ||
           fail(error, "%zu channels are selected, and the limit is %d; choose with --devices",
                count, MAX_CHANNELS);
}

static bool is_own(const struct inventory_entry *entry)
{
    return entry->selected && !entry->sensor->channel.foreign && !entry->sensor->channel.estimated;
}

bool has_own_sensor(const struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->entries.count; i++)
        if (is_own(&inventory->entries.items[i]))
            return true;
    return false;
}

bool check_measured(const struct inventory *inventory, struct error *error)
{
    for (size_t i = 0; i < inventory->entries.count; i++) {
        const struct inventory_entry *entry = &inventory->entries.items[i];
        if (is_own(entry) && (entry->sensor->channel.quantities & ENERGY_QUANTITIES ||
                              entry->driver->found.has_suspended))
            return true;
    }
    return fail(error, "no sensor can be read here, and only measurements were asked for; "
                       "`joules list` gives the reason and the remedy for each source");
}
