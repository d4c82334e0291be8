#include "sensors/graphcore/attributes.h"
#include "support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct ipus ipus = {0};
    graphcore_parse(text, &ipus);
    for (size_t i = 0; i < ipus.list.count; i++) {
        const struct ipu *ipu = &ipus.list.items[i];
        require(ipu->id >= 0 && ipu->board_serial[0]);
        require(!(ipu->power_w <= 0) && !isinf(ipu->power_w));
    }
    free(ipus.list.items);
    free(text);
    return 0;
}
