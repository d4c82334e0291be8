/* ROCTX's own functions, for LD_PRELOAD. Each also calls the real one, and returns what it does. */
#include "ranges/entry.h"
#include "ranges/nested.h"
#include "ranges/real_roctx.h"
#include "ranges/started.h"

#include <stddef.h>

EXPORTED int roctxRangePushA(const char *message);
EXPORTED int roctxRangePop(void);
EXPORTED uint64_t roctxRangeStartA(const char *message);
EXPORTED void roctxRangeStop(uint64_t id);

static char domain;

int roctxRangePushA(const char *message)
{
    static struct roctx_function function = {.name = __func__};
    int (*real)(const char *) = (int (*)(const char *))real_roctx(&function);
    int level = nested_push(&domain, NULL, message);
    return real ? real(message) : level;
}

int roctxRangePop(void)
{
    static struct roctx_function function = {.name = __func__};
    int (*real)(void) = (int (*)(void))real_roctx(&function);
    int level = nested_pop(&domain);
    return real ? real() : level;
}

uint64_t roctxRangeStartA(const char *message)
{
    static struct roctx_function function = {.name = __func__};
    uint64_t (*real)(const char *) = (uint64_t(*)(const char *))real_roctx(&function);
    uint64_t id = real ? real(message) : started_new_id();
    started_begin(NUMBERED_BY_ROCTX, id, NULL, message);
    return id;
}

void roctxRangeStop(uint64_t id)
{
    static struct roctx_function function = {.name = __func__};
    void (*real)(uint64_t) = (void (*)(uint64_t))real_roctx(&function);
    started_end(NUMBERED_BY_ROCTX, id);
    if (real)
        real(id);
}
