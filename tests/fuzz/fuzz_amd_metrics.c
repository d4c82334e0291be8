#include "sensors/amd/throttle.h"

#include <math.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

/* Each half of the input is one read of gpu_metrics. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct amd_throttle throttle = {0};
    for (size_t start = 0, read = 0; read < 2; read++, start = length / 2) {
        struct amd_metrics metrics;
        enum amd_table outcome = amd_metrics_parse(bytes + start, length - start, &metrics);
        if (outcome != TABLE_READ && !(isnan(metrics.power_w) && isnan(metrics.counter_j)))
            abort();
        double bits = amd_throttle_bits(&throttle, &metrics);
        if (metrics.counter_j < 0 || (!isnan(bits) && ((unsigned)bits & ~AMD_THROTTLE_REASONS)))
            abort();
    }
    return 0;
}
