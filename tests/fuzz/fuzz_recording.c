/* Any bytes give figures that can be rendered, or a message. */
#include "ledger/ledger.h"
#include "record/replay.h"
#include "report/json.h"
#include "report/table.h"
#include "support.h"

#include <stdio.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = open_bytes(data, size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct ledger *ledger = ledger_new();
    struct error error = {0};
    if (replay_recordings(&(const char *){path}, 1, ledger_sink(ledger), &error)) {
        struct summary summary;
        struct text text = {0};
        summary_init(&summary);
        ledger_finish(ledger);
        require(ledger_summarise(ledger, 0, &summary));
        require(!(summary.total.energy_j < 0));
        render_json(&summary, &text);
        render_table(&summary, false, &text);
        text_free(&text);
        summary_free(&summary);
    } else {
        require(error.message[0] != '\0');
    }
    ledger_free(ledger);
    close(fd);
    return 0;
}
