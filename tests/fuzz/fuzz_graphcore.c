#include "sensors/graphcore/attributes.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *text = strndup((const char *)bytes, length);
    struct ipus ipus = {0};
    graphcore_parse(text, &ipus);
    for (size_t i = 0; i < ipus.list.count; i++) {
        const struct ipu *ipu = &ipus.list.items[i];
        if (ipu->id < 0 || !ipu->board_serial[0] || ipu->power_w <= 0 || isinf(ipu->power_w))
            abort();
    }
    free(ipus.list.items);
    free(text);
    return 0;
}
