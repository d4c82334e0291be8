/* A libroctx64 that prints each call. Its symbols have a version, as the real one's do. */
#include "roctx.h"

#include <inttypes.h>
#include <stdio.h>

/* Its numbers are not those that joules would give. */
static int level = 10;
static uint64_t next_id = 700;

int roctxRangePushA(const char *message)
{
    printf("push %s\n", message);
    return level++;
}

int roctxRangePop(void)
{
    puts("pop");
    return --level;
}

uint64_t roctxRangeStartA(const char *message)
{
    printf("start %s\n", message);
    return next_id++;
}

void roctxRangeStop(uint64_t id)
{
    printf("stop %" PRIu64 "\n", id);
}
