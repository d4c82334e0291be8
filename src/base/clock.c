#include "base/clock.h"

#include <errno.h>

void sleep_until_ns(int64_t deadline_ns)
{
    struct timespec deadline = ns_to_timespec(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR)
        continue;
}
