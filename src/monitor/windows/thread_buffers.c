#include "monitor/windows/thread_buffers.h"

#include "base/clock.h"
#include "base/names.h"
#include "base/quiet.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define BIN_NS (100 * NS_PER_MS)
/* Past this backlog every window is binned, and bins grow longer, so that memory stays bounded. */
#define MAX_BACKLOG 300000

/* The windows of one second that were not binned. */
struct rate {
    int64_t second_end_ns;
    int exact_count;
};

struct name_state {
    struct rate rate;
    struct mark *bin; /* open while its count is above 0 */
};

typedef LIST(struct mark) mark_list;

struct lane {
    pthread_mutex_t lock;
    struct names names, units;
    LIST(struct name_state) states;
    LIST(int) binning; /* names that have had a bin since the last drain */
    mark_list marks, spare;
    struct rate rate;
    size_t open_count;
    bool stopped, freed, lost_marks;
};

static void destroy(struct lane *lane)
{
    for (size_t i = 0; i < lane->states.count; i++)
        free(lane->states.items[i].bin);
    names_free(&lane->names);
    names_free(&lane->units);
    free(lane->states.items);
    free(lane->binning.items);
    free(lane->marks.items);
    free(lane->spare.items);
    pthread_mutex_destroy(&lane->lock);
    free(lane);
}

static struct lane *own_lane(struct lanes *lanes)
{
    static _Atomic unsigned thread_count;
    static _Thread_local unsigned thread_number;
    if (thread_number == 0)
        thread_number = ++thread_count;
    _Atomic(struct lane *) *slot = &lanes->items[thread_number % LANE_COUNT];
    struct lane *lane = *slot;
    if (lane)
        return lane;
    struct lane *made = calloc(1, sizeof *made);
    if (!made)
        return NULL;
    pthread_mutex_init(&made->lock, NULL);
    if (atomic_compare_exchange_strong(slot, &lane, made))
        return made;
    destroy(made);
    return lane;
}

static void push(struct lane *lane, const struct mark *mark, enum mark_type type)
{
    struct mark *slot = LIST_ADD(&lane->marks);
    if (!slot) {
        lane->lost_marks = true;
        return;
    }
    *slot = *mark;
    slot->type = type;
}

static int name_index(struct lane *lane, const char *name)
{
    int index = names_find(&lane->names, name);
    if (index >= 0)
        return index;
    if (lane->states.count == lane->names.strings.count && !LIST_ADD(&lane->states))
        return -1;
    return names_add(&lane->names,
                     lane->names.strings.count < MAX_WINDOW_NAMES ? name : OTHER_WINDOWS);
}

static bool is_backlogged(const struct lane *lane)
{
    return lane->marks.count >= MAX_BACKLOG;
}

static void close_bin(struct lane *lane, struct mark *bin)
{
    if (bin->count > 0)
        push(lane, bin, MARK_BIN);
    bin->count = 0;
}

static bool fits_bin(const struct lane *lane, const struct mark *bin, const struct mark *window)
{
    if (bin->work.count != window->work.count ||
        memcmp(&bin->channels, &window->channels, sizeof bin->channels) != 0)
        return false;
    for (unsigned i = 0; i < bin->work.count; i++)
        if (bin->work.items[i].unit != window->work.items[i].unit)
            return false;
    return window->end_ns - bin->begin_ns < BIN_NS || is_backlogged(lane);
}

static bool add_to_bin(struct lane *lane, int index, const struct mark *window)
{
    struct name_state *state = &lane->states.items[index];
    if (!state->bin) {
        if (!LIST_APPEND(&lane->binning, index))
            return false;
        state->bin = calloc(1, sizeof *state->bin);
        if (!state->bin)
            return false;
    }
    struct mark *bin = state->bin;
    if (bin->count > 0 && fits_bin(lane, bin, window)) {
        for (unsigned i = 0; i < bin->work.count; i++)
            bin->work.items[i].amount += window->work.items[i].amount;
        /* Where windows overlap, only the time after the last one's end is new. */
        bin->busy_ns += later_ns(window->end_ns - later_ns(window->begin_ns, bin->end_ns), 0);
        bin->end_ns = later_ns(bin->end_ns, window->end_ns);
        bin->count++;
        return true;
    }
    close_bin(lane, bin);
    *bin = *window;
    bin->count = 1;
    bin->busy_ns = window->end_ns - window->begin_ns;
    return true;
}

static int count_so_far(struct rate *rate, int64_t now_ns)
{
    if (now_ns >= rate->second_end_ns)
        *rate = (struct rate){now_ns + NS_PER_S, 0};
    return rate->exact_count;
}

static bool must_bin(struct lane *lane, struct name_state *state, int64_t now_ns)
{
    int of_name = count_so_far(&state->rate, now_ns);
    int of_all = count_so_far(&lane->rate, now_ns);
    /* A name that comes less often than bins do gains nothing from them. */
    return of_name >= MAX_WINDOWS_PER_S || is_backlogged(lane) ||
           (of_all >= MAX_THREAD_WINDOWS_PER_S && of_name >= NS_PER_S / BIN_NS);
}

bool window_begin(struct window *window, struct lanes *lanes, const char *name,
                  const struct channel_set *channels)
{
    struct lane *lane = own_lane(lanes);
    if (!lane)
        return false;
    pthread_mutex_lock(&lane->lock);
    int index = name_index(lane, name);
    if (index >= 0) {
        struct mark *mark = &window->mark;
        struct name_state *state = &lane->states.items[index];
        mark->type = MARK_END;
        mark->name = lane->names.strings.items[index];
        mark->channels = *channels;
        mark->count = mark->busy_ns = mark->work.count = 0;
        mark->begin_ns = mark->end_ns = monotonic_ns();
        window->lane = lane;
        window->name_index = index;
        window->binned = must_bin(lane, state, mark->begin_ns);
        lane->open_count++;
        if (!window->binned) {
            state->rate.exact_count++;
            lane->rate.exact_count++;
            push(lane, mark, MARK_BEGIN);
        }
    }
    pthread_mutex_unlock(&lane->lock);
    return index >= 0;
}

bool window_add_work(struct window *window, const char *unit, double amount)
{
    struct lane *lane = window->lane;
    pthread_mutex_lock(&lane->lock);
    unit = names_intern(&lane->units, unit);
    pthread_mutex_unlock(&lane->lock);
    return unit && work_add(&window->mark.work, unit, amount);
}

static void mark_end(struct lane *lane, const struct window *window)
{
    const struct mark *mark = &window->mark;
    bool is_short = mark->end_ns - mark->begin_ns < BIN_NS || is_backlogged(lane);
    if (window->binned && is_short && add_to_bin(lane, window->name_index, mark))
        return;
    if (window->binned)
        push(lane, mark, MARK_BEGIN);
    push(lane, mark, MARK_END);
}

bool window_end(struct window *window)
{
    window->mark.end_ns = monotonic_ns();
    struct lane *lane = window->lane;
    window->lane = NULL;
    pthread_mutex_lock(&lane->lock);
    bool running = !lane->stopped;
    if (running)
        mark_end(lane, window);
    bool last = --lane->open_count == 0 && lane->freed;
    pthread_mutex_unlock(&lane->lock);
    if (last)
        destroy(lane);
    return running;
}

static void drain(struct lane *lane, struct sink sink)
{
    pthread_mutex_lock(&lane->lock);
    for (; lane->binning.count > 0; lane->binning.count--) {
        struct name_state *state =
            &lane->states.items[lane->binning.items[lane->binning.count - 1]];
        if (state->bin)
            close_bin(lane, state->bin);
        free(state->bin);
        state->bin = NULL;
    }
    mark_list taken = lane->marks;
    lane->marks = lane->spare;
    bool lost_marks = lane->lost_marks;
    lane->lost_marks = false;
    pthread_mutex_unlock(&lane->lock);

    for (size_t i = 0; i < taken.count; i++)
        emit_mark(sink, &taken.items[i]);
    if (lost_marks)
        emit_note(sink, NO_CHANNEL, NOTE_WINDOWS_LOST,
                  "Memory ran out, so some windows are missing.");
    taken.count = 0;
    lane->spare = taken;
}

void lanes_drain(struct lanes *lanes, struct sink sink)
{
    for (size_t i = 0; i < LANE_COUNT; i++)
        if (lanes->items[i])
            drain(lanes->items[i], sink);
}

bool lanes_come_free(struct lanes *lanes, int64_t deadline_ns)
{
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = lanes->items[i];
        if (lane && !comes_free(&lane->lock, deadline_ns))
            return false;
    }
    return true;
}

void lanes_stop(struct lanes *lanes)
{
    lanes->stopped = true;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = lanes->items[i];
        if (lane) {
            pthread_mutex_lock(&lane->lock);
            lane->stopped = true;
            pthread_mutex_unlock(&lane->lock);
        }
    }
}

void lanes_free(struct lanes *lanes)
{
    for (size_t i = 0; i < LANE_COUNT; i++) {
        struct lane *lane = atomic_exchange(&lanes->items[i], NULL);
        if (!lane)
            continue;
        pthread_mutex_lock(&lane->lock);
        lane->stopped = lane->freed = true;
        bool unused = lane->open_count == 0;
        pthread_mutex_unlock(&lane->lock);
        if (unused)
            destroy(lane);
    }
}
