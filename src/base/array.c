#include "base/array.h"

#include <stdlib.h>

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
