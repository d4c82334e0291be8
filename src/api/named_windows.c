/* Windows that are begun and ended by name. */
#include "api/objects.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct named_window {
    joules_window *window;
    char *name;
    pthread_t thread;
};

/* Each process has its own. */
struct named_windows {
    pthread_mutex_t lock;
    unsigned generation;
    LIST(struct named_window) list;
};

/* A forked child starts afresh, since the parent's list may have been locked at the fork. */
static struct named_windows *own_list(joules_monitor *monitor)
{
    struct named_windows *held = monitor->held;
    if (held && held->generation == current_generation())
        return held;
    struct named_windows *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    pthread_mutex_init(&made->lock, NULL);
    made->generation = current_generation();
    if (atomic_compare_exchange_strong(&monitor->held, &held, made))
        return made;
    free(made);
    return held;
}

static joules_window *remove_newest(struct named_windows *held, const char *name, bool any_thread)
{
    for (size_t i = held->list.count; i-- > 0;) {
        struct named_window *item = &held->list.items[i];
        joules_window *window = item->window;
        if (strcmp(item->name, name) == 0 &&
            (any_thread || pthread_equal(item->thread, pthread_self()))) {
            free(item->name);
            memmove(item, item + 1, (--held->list.count - i) * sizeof *item);
            return window;
        }
    }
    return NULL;
}

joules_status joules_monitor_begin(joules_monitor *monitor, const char *name, const int *gpus,
                                   size_t gpu_count)
{
    joules_window *window = NULL;
    joules_status status = gpus ? joules_window_begin_on(monitor, name, gpus, gpu_count, &window)
                                : joules_window_begin(monitor, name, &window);
    if (status != JOULES_OK)
        return status;
    struct named_windows *held = own_list(monitor);
    char *copy = strdup(name);
    struct named_window *item = NULL;
    if (held && copy) {
        pthread_mutex_lock(&held->lock);
        item = LIST_ADD(&held->list);
        if (item)
            *item = (struct named_window){window, copy, pthread_self()};
        pthread_mutex_unlock(&held->lock);
    }
    if (item)
        return JOULES_OK;
    free(copy);
    joules_window_free(window);
    return api_fail_memory();
}

joules_status joules_monitor_take(joules_monitor *monitor, const char *name, joules_window **window)
{
    if (!monitor || !name || !window)
        return api_fail_null(__func__);
    *window = NULL;
    struct named_windows *held = own_list(monitor);
    if (!held)
        return api_fail_memory();
    pthread_mutex_lock(&held->lock);
    *window = remove_newest(held, name, false);
    if (!*window)
        *window = remove_newest(held, name, true);
    pthread_mutex_unlock(&held->lock);
    if (*window)
        return JOULES_OK;
    return api_fail(JOULES_ERROR_UNKNOWN_WINDOW,
                    "no window \"%s\" is open in this process; begin it before ending it", name);
}

joules_status joules_monitor_end(joules_monitor *monitor, const char *name)
{
    joules_window *window = NULL;
    joules_status status = joules_monitor_take(monitor, name, &window);
    joules_window_free(window);
    return status;
}

void named_windows_free(joules_monitor *monitor)
{
    struct named_windows *held = monitor->held;
    if (!held || held->generation != current_generation())
        return;
    for (size_t i = 0; i < held->list.count; i++) {
        joules_window_free(held->list.items[i].window);
        free(held->list.items[i].name);
    }
    free(held->list.items);
    pthread_mutex_destroy(&held->lock);
    free(held);
}
