#include "sensors/visible.h"

#include "base/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\n"

static int find_device(const char *entry, const char *const *uuids, size_t count)
{
    int index = visible_index(entry);
    if (index == NO_DEVICE)
        return visible_uuid(entry, uuids, count);
    return (size_t)index < count ? index : NO_DEVICE;
}

static bool is_chosen(const size_t *chosen, size_t count, size_t device)
{
    for (size_t i = 0; i < count; i++)
        if (chosen[i] == device)
            return true;
    return false;
}

bool visible_next(const char **cursor, struct visible_entry *entry)
{
    const char *start = *cursor + strspn(*cursor, BLANKS);
    if (*start == '\0')
        return false;
    size_t length = strcspn(start, ",");
    *cursor = start + length + (start[length] == ',');
    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;
    copy_string(entry->text, length < sizeof entry->text ? length + 1 : sizeof entry->text, start);
    return true;
}

int visible_index(const char *entry)
{
    char *end;
    long index = strtol(entry, &end, 10);
    return end == entry || index < 0 || index > INT_MAX ? NO_DEVICE : (int)index;
}

int visible_uuid(const char *prefix, const char *const *uuids, size_t count)
{
    size_t length = strlen(prefix);
    int match = NO_DEVICE;
    for (size_t i = 0; length > 0 && i < count; i++) {
        if (strncasecmp(uuids[i], prefix, length) != 0)
            continue;
        if (match != NO_DEVICE)
            return NO_DEVICE;
        match = (int)i;
    }
    return match;
}

size_t visible_select(const char *list, bool ends_at_repeat, const char *const *uuids, size_t count,
                      size_t *chosen)
{
    size_t chosen_count = 0;
    if (!list) {
        for (; chosen_count < count; chosen_count++)
            chosen[chosen_count] = chosen_count;
        return chosen_count;
    }
    struct visible_entry entry;
    while (visible_next(&list, &entry)) {
        int device = find_device(entry.text, uuids, count);
        if (device == NO_DEVICE)
            break;
        if (!is_chosen(chosen, chosen_count, (size_t)device))
            chosen[chosen_count++] = (size_t)device;
        else if (ends_at_repeat)
            break;
    }
    return chosen_count;
}
