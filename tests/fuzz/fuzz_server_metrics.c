#include "support.h"
#include "tools/tokens/count.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *page = strndup((const char *)data, size);
    struct server_reading none;
    struct server_reading reading;
    require(server_metrics_parse("", &none));
    if (server_metrics_parse(page, &reading)) {
        require(!server_restarted(&reading, &reading) && !server_restarted(&none, &reading));
        struct token_count count = count_between(&none, &reading, (struct stray_requests){0});
        require(count.amounts[SERVER_OUTPUT_TOKENS] >= 0 || count.code == NOTE_TOKENS_UNKNOWN);
        for (int i = 0; i < SERVER_UNIT_COUNT; i++) {
            require(!(count.amounts[i] < 0) && !isinf(count.amounts[i]));
            require(reading.rounding[i] >= 0 && isfinite(reading.rounding[i]));
        }
    }
    free(page);
    return 0;
}
