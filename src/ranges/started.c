#include "ranges/started.h"

#include "ranges/entry.h"
#include "ranges/range_name.h"
#include "ranges/sender.h"

#include <pthread.h>

#define MAX_OPEN_RANGES 4096
#define SKIPPED                                                                                    \
    "A process had more than 4096 ranges started and not ended, so the further ones are missing. " \
    "Check that each start has its end."

struct started_range {
    enum numbering numbering;
    uint64_t id;
    struct window window;
};

struct started_table {
    pthread_mutex_t lock;
    LIST(struct started_range) ranges;
};

static struct started_table table = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The open ranges are the parent's, and another of its threads may have been changing them. */
static void begin_child(void)
{
    table = (struct started_table){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, begin_child);
}

static void lock_table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    pthread_mutex_lock(&table.lock);
}

uint64_t started_new_id(void)
{
    static _Atomic uint64_t last_id;
    return ++last_id;
}

void started_begin(enum numbering numbering, uint64_t id, const char *domain_name,
                   const char *message)
{
    if (!enter_library())
        return;
    struct range_name name;
    range_name_make(&name, domain_name, message);
    lock_table();
    struct started_range *range =
        table.ranges.count < MAX_OPEN_RANGES ? LIST_ADD(&table.ranges) : NULL;
    if (range) {
        range->numbering = numbering;
        range->id = id;
        sender_begin(&range->window, name.text, NULL, false);
    }
    pthread_mutex_unlock(&table.lock);
    if (!range)
        sender_note_skipped(SKIPPED);
    leave_library();
}

void started_end(enum numbering numbering, uint64_t id)
{
    if (!enter_library())
        return;
    struct window window = {0};
    lock_table();
    for (size_t i = table.ranges.count; i-- > 0;) {
        struct started_range *range = &table.ranges.items[i];
        if (range->id == id && range->numbering == numbering) {
            window = range->window;
            *range = table.ranges.items[--table.ranges.count];
            break;
        }
    }
    pthread_mutex_unlock(&table.lock);
    sender_end(&window);
    leave_library();
}
