#include "tools/common/restore.h"

#include "control/guardian.h"
#include "tools/common/console.h"
#include "tools/common/signal_forwarding.h"

#include <unistd.h>

/* Only once every GPU is done, since standard error may be a pipe that nobody reads. */
static void print_failures(const struct notes *failures)
{
    for (size_t i = 0; i < failures->list.count; i++)
        complain("%s", failures->list.items[i].text);
}

bool restore_settings(const struct gpu_set *gpus, struct notes *notes)
{
    struct notes failures = {0};
    bool restored = gpu_set_restore(gpus, &failures);
    print_failures(&failures);
    notes_add_all(notes, &failures);
    notes_free(&failures);
    return restored;
}

int guardian_main(char **words)
{
    if (!guardian_was_spawned(words)) {
        complain(GUARDIAN_WORD " is only for 'joules bench' to call");
        return STATUS_USAGE;
    }
    signals_hold();
    struct gpu_set gpus = {0};
    struct notes failures = {0};
    struct error error;
    enum guardian_ending ending = guardian_serve(words, &gpus, &failures, &error);
    if (ending == GUARDIAN_NOT_STARTED)
        complain("%s", error.message);
    if (ending == GUARDIAN_RESTORED)
        complain("the sweep was killed; its guardian has put the power limits back");
    print_failures(&failures);
    notes_free(&failures);
    gpu_set_close(&gpus);
    bool succeeded = ending == GUARDIAN_DISMISSED || ending == GUARDIAN_RESTORED;
    _exit(succeeded ? STATUS_OK : STATUS_FAILED); /* exit() would wait for a hung driver */
}
