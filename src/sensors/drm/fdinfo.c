#include "sensors/drm/fdinfo.h"

#include "base/array.h"
#include "base/number.h"
#include "base/text.h"

#include <stdio.h>

/* A longer prefix comes before one that it starts with. */
static const struct {
    const char *prefix;
    size_t offset;
} engine_keys[] = {
    {"drm-engine-capacity-", offsetof(struct drm_engine, capacity)},
    {"drm-engine-", offsetof(struct drm_engine, busy)},
    {"drm-cycles-", offsetof(struct drm_engine, busy)},
    {"drm-total-cycles-", offsetof(struct drm_engine, total_cycles)},
};

const struct drm_engine *drm_fdinfo_engine(const struct drm_fdinfo *info, const char *name)
{
    for (size_t i = 0; i < info->engine_count; i++)
        if (strcmp(info->engines[i].name, name) == 0)
            return &info->engines[i];
    return NULL;
}

static void set_engine(struct drm_fdinfo *info, const char *name, size_t offset, int64_t value)
{
    const struct drm_engine *known = drm_fdinfo_engine(info, name);
    size_t index = known ? (size_t)(known - info->engines) : info->engine_count;
    if (index == COUNT_OF(info->engines) || strlen(name) >= sizeof known->name)
        return;
    struct drm_engine *engine = &info->engines[index];
    if (!known) {
        COPY_STRING(engine->name, name);
        engine->capacity = 1;
        info->engine_count++;
    }
    /* amdgpu names two of its classes "dec", and two "enc". */
    int64_t *field = (int64_t *)(void *)((char *)engine + offset);
    *field = value > *field ? value : *field;
}

static void read_pair(struct drm_fdinfo *info, const char *key, const char *value)
{
    if (strcmp(key, "drm-pdev") == 0)
        snprintf(info->pci_address, sizeof info->pci_address, "%.*s", (int)strcspn(value, "\n"),
                 value);
    int64_t number;
    if (!scan_integer(&value, &number) || number < 0)
        return;
    if (strcmp(key, "drm-client-id") == 0)
        info->client_id = number;
    for (size_t i = 0; i < COUNT_OF(engine_keys); i++) {
        size_t length = strlen(engine_keys[i].prefix);
        if (strncmp(key, engine_keys[i].prefix, length) == 0) {
            set_engine(info, key + length, engine_keys[i].offset, number);
            return;
        }
    }
}

bool drm_fdinfo_parse(const char *text, struct drm_fdinfo *info)
{
    *info = (struct drm_fdinfo){.client_id = -1};
    /* A line without its newline may have been cut within its number. */
    for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
        char key[64] = "";
        size_t length = strcspn(text, ":\n");
        if (text[length] != ':' || length >= sizeof key)
            continue;
        memcpy(key, text, length);
        read_pair(info, key, text + length + 1 + strspn(text + length + 1, " \t"));
    }
    return info->client_id >= 0;
}
