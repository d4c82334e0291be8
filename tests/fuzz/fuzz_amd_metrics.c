#include "sensors/amd/throttle.h"
#include "support.h"

#include <math.h>

/* Each half of the input is one read of gpu_metrics. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct amd_throttle throttle = {0};
    for (size_t start = 0, read = 0; read < 2; read++, start = size / 2) {
        struct amd_metrics metrics;
        enum amd_table outcome = amd_metrics_parse(data + start, size - start, &metrics);
        require(outcome == TABLE_READ || (isnan(metrics.power_w) && isnan(metrics.counter_j)));
        double bits = amd_throttle_bits(&throttle, &metrics);
        require(!(metrics.counter_j < 0));
        require(isnan(bits) || !((unsigned)bits & ~AMD_THROTTLE_REASONS));
    }
    return 0;
}
