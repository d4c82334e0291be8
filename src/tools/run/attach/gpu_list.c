#include "tools/run/attach/gpu_list.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void gpu_list_parse(const char *value, struct gpu_list *list)
{
    *list = (struct gpu_list){.is_set = value != NULL};
    for (struct visible_entry entry; value && visible_next(&value, &entry);) {
        const char *mark = strchr(entry.text, '='); /* CDI writes nvidia.com/gpu=0 */
        const char *name = mark ? mark + 1 : entry.text;
        if (visible_index(name) == NO_DEVICE && strncasecmp(name, "GPU-", 4) != 0 &&
            strncasecmp(name, "MIG-", 4) != 0)
            break;
        gpu_list_add(list, name);
    }
}

bool gpu_list_export(const struct gpu_list *list, const char *variable)
{
    if (!list->is_set)
        return unsetenv(variable) == 0;
    struct text value = {0};
    for (size_t i = 0; i < list->count; i++)
        text_printf(&value, "%s%s", i ? "," : "", list->entries[i].text);
    bool done = !value.failed && setenv(variable, text_string(&value), 1) == 0;
    text_free(&value);
    return done;
}

void gpu_list_add(struct gpu_list *list, const char *entry)
{
    list->is_set = true;
    if (list->count < MAX_LISTED_GPUS && gpu_list_find(list, entry) == NO_DEVICE)
        copy_string(list->entries[list->count++].text, sizeof list->entries->text, entry);
}

void gpu_list_add_index(struct gpu_list *list, int index)
{
    char entry[16];
    snprintf(entry, sizeof entry, "%d", index);
    gpu_list_add(list, entry);
}

void gpu_list_join(struct gpu_list *list, const struct gpu_list *more)
{
    if (!more->is_set)
        *list = *more;
    for (size_t i = 0; list->is_set && i < more->count; i++)
        gpu_list_add(list, more->entries[i].text);
}

static int compare_entries(const void *left, const void *right)
{
    return strverscmp(((const struct visible_entry *)left)->text,
                      ((const struct visible_entry *)right)->text);
}

void gpu_list_sort(struct gpu_list *list)
{
    qsort(list->entries, list->count, sizeof *list->entries, compare_entries);
}

int gpu_list_find(const struct gpu_list *list, const char *entry)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->entries[i].text, entry) == 0)
            return (int)i;
    return NO_DEVICE;
}

bool gpu_list_contains(const struct gpu_list *list, const struct gpu_list *part)
{
    for (size_t i = 0; i < part->count; i++)
        if (gpu_list_find(list, part->entries[i].text) == NO_DEVICE)
            return false;
    return true;
}

size_t gpu_list_index_count(const struct gpu_list *list)
{
    size_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        count += visible_index(list->entries[i].text) != NO_DEVICE;
    return count;
}

void gpu_list_look_up(struct gpu_list *list, const struct gpu_list *outer)
{
    if (!list->is_set) {
        *list = *outer;
        return;
    }
    for (size_t i = 0; outer->is_set && i < list->count; i++) {
        int index = visible_index(list->entries[i].text);
        if (index >= (int)outer->count)
            list->count = i;
        else if (index != NO_DEVICE)
            list->entries[i] = outer->entries[index];
    }
}
