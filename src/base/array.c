#include "base/array.h"

#include <stdlib.h>

void *array_copy(const void *items, size_t count, size_t item_bytes)
{
    void *copy = count > 0 ? reallocarray(NULL, count, item_bytes) : NULL;
    return copy ? memcpy(copy, items, count * item_bytes) : NULL;
}

bool array_grow(void *items_address, size_t *capacity, size_t item_bytes)
{
    void *items;
    memcpy(&items, items_address, sizeof items);
    size_t grown = *capacity ? 2 * *capacity : 2;
    items = reallocarray(items, grown, item_bytes);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = grown;
    return true;
}
