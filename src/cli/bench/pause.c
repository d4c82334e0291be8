#include "cli/bench/bench.h"

#include "base/clock.h"
#include "cli/signal_relay.h"

static bool is_ignored(const struct bench *bench, int number)
{
    return sigismember(&bench->inheritance.ignored, number) == 1;
}

void take_interruption(struct bench *bench, int number)
{
    /* A held signal arrives even if it is ignored, as SIGHUP is under nohup. */
    if (number > 0 && !is_ignored(bench, number))
        bench->interruption = number;
}

bool pause_for(struct bench *bench, double seconds)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&awaited, numbers[i]);
    int64_t deadline_ns = monotonic_ns() + s_to_ns(seconds);
    while (!bench->interruption) {
        struct timespec left = ns_to_timespec(later_ns(deadline_ns - monotonic_ns(), 0));
        int number = sigtimedwait(&awaited, NULL, &left);
        if (number == SIGTSTP)
            raise_unblocked(number);
        else if (number > 0)
            take_interruption(bench, number);
        else if (monotonic_ns() >= deadline_ns)
            return true;
    }
    return false;
}
