#include "tools/bench/pause.h"

#include "base/clock.h"
#include "tools/common/signal_forwarding.h"

bool pause_for(struct bench *bench, double seconds)
{
    if (!bench->interruption)
        bench->interruption = await_ending_signal(monotonic_ns() + s_to_ns(seconds));
    return !bench->interruption;
}
