/* Preloaded, it puts the wall clock back an hour once the file STEP_THE_CLOCK_IF exists. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *now)
{
    int status = (int)syscall(SYS_clock_gettime, clock, now);
    const char *trigger = getenv("STEP_THE_CLOCK_IF");
    if (status == 0 && clock == CLOCK_REALTIME && trigger && access(trigger, F_OK) == 0)
        now->tv_sec -= 3600;
    return status;
}
