#include "base/array.h"

#include <stdlib.h>
#include <string.h>

void *array_add(void *items_address, size_t *count, size_t *capacity, size_t item_bytes)
{
    char *items;
    memcpy(&items, items_address, sizeof items);
    if (*count == *capacity) {
        size_t grown = *capacity ? 2 * *capacity : 2;
        items = reallocarray(items, grown, item_bytes);
        if (!items)
            return NULL;
        memcpy(items_address, &items, sizeof items);
        *capacity = grown;
    }
    return memset(items + (*count)++ * item_bytes, 0, item_bytes);
}
