#include "tools/bench/pause.h"

#include "base/clock.h"
#include "tools/common/signal_forwarding.h"

bool pause_for(struct bench *bench, double seconds)
{
    sigset_t awaited = ending_signals();
    sigaddset(&awaited, SIGTSTP);
    int64_t deadline_ns = monotonic_ns() + s_to_ns(seconds);
    while (!bench->interruption) {
        struct timespec left = ns_to_timespec(later_ns(deadline_ns - monotonic_ns(), 0));
        int number = sigtimedwait(&awaited, NULL, &left);
        if (number == SIGTSTP)
            raise_unblocked(number);
        else if (number > 0)
            bench->interruption = number;
        else if (monotonic_ns() >= deadline_ns)
            return true;
    }
    return false;
}
