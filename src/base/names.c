#include "base/names.h"

#include <stdlib.h>
#include <string.h>

uint64_t hash_string(const char *string)
{
    uint64_t hash = UINT64_C(14695981039346656037); /* FNV-1a */
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * UINT64_C(1099511628211);
    return hash;
}

/* The bucket that holds the string, or the free one where it belongs. */
static uint32_t *bucket_of(const struct names *names, const char *string)
{
    size_t mask = names->bucket_count - 1;
    size_t at = hash_string(string) & mask;
    while (names->buckets[at] && strcmp(names->strings.items[names->buckets[at] - 1], string) != 0)
        at = (at + 1) & mask;
    return &names->buckets[at];
}

static bool grow_buckets(struct names *names)
{
    size_t count = names->bucket_count ? 2 * names->bucket_count : 16;
    uint32_t *buckets = calloc(count, sizeof *buckets);
    if (!buckets)
        return false;
    free(names->buckets);
    names->buckets = buckets;
    names->bucket_count = count;
    for (size_t i = 0; i < names->strings.count; i++)
        *bucket_of(names, names->strings.items[i]) = (uint32_t)i + 1;
    return true;
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < names->strings.count; i++)
        free(names->strings.items[i]);
    free(names->strings.items);
    free(names->buckets);
    *names = (struct names){0};
}

int names_find(const struct names *names, const char *string)
{
    return names->bucket_count ? (int)*bucket_of(names, string) - 1 : -1;
}

int names_add(struct names *names, const char *string)
{
    int index = names_find(names, string);
    if (index >= 0)
        return index;
    if (2 * names->strings.count >= names->bucket_count && !grow_buckets(names))
        return -1;
    char *copy = strdup(string);
    char **slot = copy ? LIST_ADD(&names->strings) : NULL;
    if (!slot) {
        free(copy);
        return -1;
    }
    *slot = copy;
    *bucket_of(names, string) = (uint32_t)names->strings.count;
    return (int)names->strings.count - 1;
}

const char *names_intern(struct names *names, const char *string)
{
    int index = names_add(names, string);
    return index < 0 ? NULL : names->strings.items[index];
}
