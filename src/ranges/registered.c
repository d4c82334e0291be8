#include "ranges/registered.h"

#include "base/names.h"
#include "ranges/entry.h"
#include "ranges/range_name.h"

#include <pthread.h>

struct registry {
    pthread_mutex_t lock;
    struct names strings;
};

static struct registry registry = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Another thread may have been changing the set. Its strings stay, so old handles still work. */
static void begin_child(void)
{
    registry = (struct registry){.lock = PTHREAD_MUTEX_INITIALIZER};
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, begin_child);
}

const char *registered_string(const char *string)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!string || !*string || !enter_library())
        return NULL;
    struct range_name name;
    range_name_make(&name, NULL, string);
    pthread_once(&once, watch_for_forks);
    pthread_mutex_lock(&registry.lock);
    bool fits = registry.strings.strings.count < MAX_WINDOW_NAMES ||
                names_find(&registry.strings, name.text) >= 0;
    const char *copy = fits ? names_intern(&registry.strings, name.text) : OTHER_WINDOWS;
    pthread_mutex_unlock(&registry.lock);
    leave_library();
    return copy;
}
