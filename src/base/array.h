/* Arrays that grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A list of T, empty when zeroed. free(list.items) releases it. */
#define LIST(T)                                                                                    \
    struct {                                                                                       \
        T *items;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* Appends a zeroed item and returns its address, or NULL when memory runs out. */
#define LIST_ADD(list)                                                                             \
    array_add(&(list)->items, &(list)->count, &(list)->capacity, sizeof(*(list)->items))

/* Appends a value. False when memory runs out. */
#define LIST_APPEND(list, ...)                                                                     \
    (((list)->count < (list)->capacity ||                                                          \
      array_grow(&(list)->items, &(list)->capacity, sizeof(*(list)->items))) &&                    \
     ((list)->items[(list)->count++] = (__VA_ARGS__), true))

bool array_grow(void *items_address, size_t *capacity, size_t item_bytes);

static inline void *array_add(void *items_address, size_t *count, size_t *capacity,
                              size_t item_bytes)
{
    if (*count == *capacity && !array_grow(items_address, capacity, item_bytes))
        return NULL;
    char *items;
    memcpy(&items, items_address, sizeof items);
    return memset(items + (*count)++ * item_bytes, 0, item_bytes);
}
