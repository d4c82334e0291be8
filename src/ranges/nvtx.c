/* The tool that NVTX_INJECTION64_PATH names. A domain's handle is its name, or NULL by default. */
#include "base/array.h"
#include "ranges/entry.h"
#include "ranges/nested.h"
#include "ranges/nvtx_api.h"
#include "ranges/range_name.h"
#include "ranges/registered.h"
#include "ranges/started.h"

EXPORTED int InitializeInjectionNvtx2(nvtx_get_table *get_table);

static const char *message_of(const struct nvtx_attributes *attributes, struct range_name *room)
{
    switch (attributes ? attributes->message_type : 0) {
    case NVTX_NARROW_MESSAGE:
    case NVTX_REGISTERED_MESSAGE:
        return attributes->message;
    case NVTX_WIDE_MESSAGE:
        return range_name_from_wide(room, attributes->message);
    default:
        return NULL;
    }
}

static uint64_t start(const char *domain, const char *message)
{
    uint64_t id = started_new_id();
    started_begin(NUMBERED_BY_NVTX, id, domain, message);
    return id;
}

static uint64_t domain_start_ex(const char *domain, const struct nvtx_attributes *attributes)
{
    struct range_name room;
    return start(domain, message_of(attributes, &room));
}

static uint64_t start_ex(const struct nvtx_attributes *attributes)
{
    return domain_start_ex(NULL, attributes);
}

static uint64_t start_a(const char *message)
{
    return start(NULL, message);
}

static uint64_t start_w(const wchar_t *message)
{
    struct range_name room;
    return start(NULL, range_name_from_wide(&room, message));
}

static void end(uint64_t id)
{
    started_end(NUMBERED_BY_NVTX, id);
}

static void domain_end(const char *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

static int domain_push_ex(const char *domain, const struct nvtx_attributes *attributes)
{
    struct range_name room;
    return nested_push(domain, domain, message_of(attributes, &room));
}

static int push_ex(const struct nvtx_attributes *attributes)
{
    return domain_push_ex(NULL, attributes);
}

static int push_a(const char *message)
{
    return nested_push(NULL, NULL, message);
}

static int push_w(const wchar_t *message)
{
    struct range_name room;
    return push_a(range_name_from_wide(&room, message));
}

static int pop(void)
{
    return nested_pop(NULL);
}

static const char *create_domain_w(const wchar_t *name)
{
    struct range_name room;
    return registered_string(range_name_from_wide(&room, name));
}

static const char *register_string_a(const char *domain, const char *string)
{
    (void)domain;
    return registered_string(string);
}

static const char *register_string_w(const char *domain, const wchar_t *string)
{
    struct range_name room;
    return register_string_a(domain, range_name_from_wide(&room, string));
}

static const nvtx_callback core_callbacks[] = {
    [NVTX_START_EX] = (nvtx_callback)start_ex, [NVTX_START_A] = (nvtx_callback)start_a,
    [NVTX_START_W] = (nvtx_callback)start_w,   [NVTX_END] = (nvtx_callback)end,
    [NVTX_PUSH_EX] = (nvtx_callback)push_ex,   [NVTX_PUSH_A] = (nvtx_callback)push_a,
    [NVTX_PUSH_W] = (nvtx_callback)push_w,     [NVTX_POP] = (nvtx_callback)pop,
};

static const nvtx_callback domain_callbacks[] = {
    [NVTX_DOMAIN_START_EX] = (nvtx_callback)domain_start_ex,
    [NVTX_DOMAIN_END] = (nvtx_callback)domain_end,
    [NVTX_DOMAIN_PUSH_EX] = (nvtx_callback)domain_push_ex,
    [NVTX_DOMAIN_POP] = (nvtx_callback)nested_pop,
    [NVTX_REGISTER_STRING_A] = (nvtx_callback)register_string_a,
    [NVTX_REGISTER_STRING_W] = (nvtx_callback)register_string_w,
    [NVTX_CREATE_DOMAIN_A] = (nvtx_callback)registered_string,
    [NVTX_CREATE_DOMAIN_W] = (nvtx_callback)create_domain_w,
};

static void fill_module(const struct nvtx_callbacks *table, int module,
                        const nvtx_callback *callbacks, size_t callback_count)
{
    nvtx_callback **slots = NULL;
    unsigned slot_count = 0;
    if (!table->get_slots(module, &slots, &slot_count) || !slots)
        return;
    for (size_t call = 0; call < callback_count && call < slot_count; call++)
        if (callbacks[call] && slots[call])
            *slots[call] = callbacks[call];
}

/* Each library that has NVTX compiled in calls it once, at its first NVTX call. */
int InitializeInjectionNvtx2(nvtx_get_table *get_table)
{
    const struct nvtx_callbacks *table = get_table ? get_table(NVTX_TABLE_OF_CALLBACKS) : NULL;
    if (!table || table->size < sizeof *table)
        return 0;
    fill_module(table, NVTX_MODULE_CORE, core_callbacks, COUNT_OF(core_callbacks));
    fill_module(table, NVTX_MODULE_DOMAINS, domain_callbacks, COUNT_OF(domain_callbacks));
    return 1;
}
