#include "formats/recording/merge.h"

#include "base/clock.h"
#include "formats/recording/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_MARK_NS (-1)
#define MAX_DISORDER_NS (2 * NS_PER_S)

struct merge_input {
    struct record_reader *reader;
    bool has_event, started, stopped;
    bool is_inner;             /* a run above it is among the inputs */
    int64_t repeated_until_ns; /* windows that begin by then are in the input of a run above */
    int64_t newest_mark_ns;    /* 0 until it is needed */
    int map[MAX_CHANNELS];     /* from its channels to the stream's */
    int channel_count;
    struct channel_set own;    /* those of its channels that are not foreign */
    int64_t order_ns;          /* of its next event */
    int64_t start_ns, last_ns; /* last_ns is its STOP, or else the last thing known */
};

struct merged_channel {
    struct channel channel;
    int64_t newest_ns;
};

struct merge {
    struct sink sink;
    struct merge_input *inputs;
    size_t input_count;
    LIST(struct merged_channel) channels;
    size_t channels_emitted;
    bool started;
    struct outcome outcome;
    struct notes notes;
};

static bool is_id_taken(const struct merge *merge, const char *id)
{
    for (size_t i = 0; i < merge->channels.count; i++)
        if (strcmp(merge->channels.items[i].channel.id, id) == 0)
            return true;
    return false;
}

/* Where a cgroup shows each rank only its own GPU, all of them are "nvidia:0". */
static struct channel with_unique_id(const struct merge *merge, const struct channel *channel)
{
    struct channel named = *channel;
    for (int number = 2; is_id_taken(merge, named.id); number++)
        snprintf(named.id, sizeof named.id, "%.32s#%d", channel->id, number);
    return named;
}

static int find_channel(const struct merge *merge, const char *uid)
{
    for (size_t i = 0; i < merge->channels.count; i++)
        if (strcmp(merge->channels.items[i].channel.uid, uid) == 0)
            return (int)i;
    return -1;
}

static int merge_channel(struct merge *merge, const struct channel *channel)
{
    if (channel->kind == KIND_COUNT) {
        notes_add(
            &merge->notes, NOTE_UNKNOWN_CHANNEL,
            "%s is of a kind that this joules does not know, so it is left out. Upgrade joules.",
            channel->id);
        merge->outcome.cut_short = true;
        return -1;
    }
    int index = find_channel(merge, channel->uid);
    if (index >= 0) {
        merge->channels.items[index].channel.foreign &= channel->foreign;
        merge->channels.items[index].channel.shared |= channel->shared;
        return index;
    }
    struct channel named = with_unique_id(merge, channel);
    struct merged_channel *added =
        merge->channels.count < MAX_CHANNELS ? LIST_ADD(&merge->channels) : NULL;
    if (!added) {
        notes_add(&merge->notes, NOTE_TOO_MANY_CHANNELS,
                  "A host has more than %d channels, so the rest are left out.", MAX_CHANNELS);
        merge->outcome.cut_short = true;
        return -1;
    }
    *added = (struct merged_channel){named, INT64_MIN};
    return (int)merge->channels.count - 1;
}

static void emit_new_channels(struct merge *merge)
{
    for (; merge->channels_emitted < merge->channels.count; merge->channels_emitted++)
        emit_channel(merge->sink, (int)merge->channels_emitted,
                     &merge->channels.items[merge->channels_emitted].channel);
}

static void add_channel(struct merge *merge, struct merge_input *input,
                        const struct channel *channel)
{
    channel_set_put(&input->own, (unsigned)input->channel_count, !channel->foreign);
    input->map[input->channel_count++] = merge_channel(merge, channel);
}

/* Whether any rank has that channel of the stream as its own. */
static bool is_claimed(const struct merge *merge, int index)
{
    for (const struct merge_input *input = merge->inputs;
         input < merge->inputs + merge->input_count; input++)
        for (int i = 0; i < input->channel_count; i++)
            if (input->map[i] == index && channel_set_has(&input->own, (unsigned)i))
                return true;
    return false;
}

static void emit_claim(struct merge *merge, int index)
{
    struct channel *channel = &merge->channels.items[index].channel;
    channel->foreign = !is_claimed(merge, index);
    emit_update(merge->sink, index, channel);
}

/* Ranks share the placeholder of a late driver, so only the last to leave it may take it over. */
static int leave_placeholder(struct merge *merge, int index, const struct channel *channel)
{
    struct channel *placeholder = &merge->channels.items[index].channel;
    if (!placeholder->quantities && channel->kind != KIND_COUNT && !is_claimed(merge, index) &&
        find_channel(merge, channel->uid) < 0) {
        placeholder->id[0] = '\0';
        *placeholder = with_unique_id(merge, channel);
        return index;
    }
    emit_claim(merge, index);
    index = merge_channel(merge, channel);
    emit_new_channels(merge);
    return index;
}

static void update_channel(struct merge *merge, struct merge_input *input, int own_index,
                           const struct channel *channel)
{
    int *index = &input->map[own_index];
    channel_set_put(&input->own, (unsigned)own_index, false);
    if (*index >= 0 && (channel->kind == KIND_COUNT ||
                        strcmp(merge->channels.items[*index].channel.uid, channel->uid) != 0))
        *index = leave_placeholder(merge, *index, channel);
    if (*index < 0)
        return;
    channel_set_put(&input->own, (unsigned)own_index, !channel->foreign);
    struct channel *known = &merge->channels.items[*index].channel;
    bool was_shared = known->shared;
    channel_update(known, channel);
    known->shared |= was_shared;
    emit_claim(merge, *index);
}

/* Events with no time of their own go first. */
static int64_t event_time_ns(const struct event *event)
{
    if (event->type == EVENT_SAMPLE)
        return event->sample->time_ns;
    if (event->type == EVENT_USE)
        return event->use->end_ns;
    if (event->type == EVENT_MARK)
        return mark_time_ns(event->mark);
    return event->type == EVENT_START || event->type == EVENT_STOP ? event->time_ns : INT64_MIN;
}

/* A mark may stand in its file ahead of earlier samples, which another file must not overtake. */
static int64_t order_ns(const struct merge_input *input)
{
    if (!input->has_event)
        return INT64_MAX;
    const struct event *event = &input->reader->event;
    int64_t time_ns = event_time_ns(event);
    return event->type == EVENT_MARK && time_ns > 0 ? time_ns - MAX_DISORDER_NS : time_ns;
}

static void pass_sample(struct merge *merge, int index, const struct sample *sample)
{
    /* Several ranks may have recorded it. */
    if (index < 0 || sample->time_ns <= merge->channels.items[index].newest_ns)
        return;
    merge->channels.items[index].newest_ns = sample->time_ns;
    emit_sample(merge->sink, index, sample);
}

/* Whether another rank that has run since then counts other processes as the job's. */
static bool is_job_disputed(const struct merge *merge, const struct merge_input *input,
                            int64_t since_ns)
{
    for (const struct merge_input *other = merge->inputs;
         other < merge->inputs + merge->input_count; other++) {
        int64_t key = other->reader->parser.origin.use_key;
        if (other->started && !other->is_inner && key &&
            key != input->reader->parser.origin.use_key &&
            (!other->stopped || other->last_ns > since_ns))
            return true;
    }
    return false;
}

static void pass_use(struct merge *merge, const struct merge_input *input, int own_index,
                     struct use use)
{
    if (own_index == NO_CHANNEL && is_job_disputed(merge, input, use.end_ns - use.length_ns)) {
        use.unknown.busy_percent += use.other.busy_percent;
        use.other.busy_percent = 0;
    }
    if (own_index == NO_CHANNEL || input->map[own_index] >= 0)
        emit_use(merge->sink, own_index == NO_CHANNEL ? NO_CHANNEL : input->map[own_index], &use);
}

/* These are about the job as that input knows it, which for an inner run is only a part. */
static void pass_job_event(struct merge *merge, const struct merge_input *input,
                           const struct event *event)
{
    if (input->is_inner)
        return;
    if (event->type == EVENT_USE)
        pass_use(merge, input, event->channel_index, *event->use);
    else if (event->type == EVENT_WORK)
        emit_event(merge->sink, event);
    for (int i = 0; event->type == EVENT_IDLE && i < input->channel_count; i++)
        if (input->map[i] >= 0)
            emit_idle(merge->sink, input->map[i], event->interval);
}

/* A window that began on a placeholder would stay open on whichever rank's GPU takes it over. */
static void pass_mark(struct merge *merge, const struct merge_input *input, struct mark mark)
{
    mark.channels = channel_set_map(&mark.channels, input->map, input->channel_count);
    if (mark.type == MARK_BEGIN && merge->input_count > 1)
        for (unsigned i = 0; i < merge->channels.count; i++)
            if (!merge->channels.items[i].channel.quantities)
                channel_set_put(&mark.channels, i, false);
    emit_mark(merge->sink, &mark);
}

static void pass_event(struct merge *merge, struct merge_input *input)
{
    const struct event *event = &input->reader->event;
    int64_t time_ns = event_time_ns(event);
    if (!input->stopped && time_ns > input->last_ns)
        input->last_ns = time_ns;
    if (event->type == EVENT_SAMPLE) {
        pass_sample(merge, input->map[event->channel_index], event->sample);
    } else if (event->type == EVENT_USE || event->type == EVENT_IDLE || event->type == EVENT_WORK) {
        pass_job_event(merge, input, event);
    } else if (event->type == EVENT_MARK && event->mark->begin_ns > input->repeated_until_ns) {
        pass_mark(merge, input, *event->mark);
    } else if (event->type == EVENT_NOTE) {
        int index = event->channel_index < 0 ? NO_CHANNEL : input->map[event->channel_index];
        emit_event(merge->sink, &(struct event){EVENT_NOTE, index, .note = event->note});
    } else if (event->type == EVENT_CHANNEL) {
        add_channel(merge, input, event->channel);
        emit_new_channels(merge);
    } else if (event->type == EVENT_UPDATE) {
        update_channel(merge, input, event->channel_index, event->channel);
    } else if (event->type == EVENT_START && !input->started) {
        input->started = true;
        input->start_ns = time_ns;
        if (!merge->started)
            emit_start(merge->sink, time_ns);
        merge->started = true;
    } else if (event->type == EVENT_STOP) {
        input->stopped = true;
        input->last_ns = time_ns;
        outcome_merge(&merge->outcome, event->outcome);
    }
}

static bool precedes(const struct merge_input *left, const struct merge_input *right)
{
    return left->order_ns != right->order_ns ? left->order_ns < right->order_ns : left < right;
}

static void sift_down(struct merge_input **heap, size_t count, size_t at)
{
    struct merge_input *moved = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* A host may have thousands of ranks, so they wait in a heap. */
static void pass_all_events(struct merge *merge, struct merge_input **heap)
{
    size_t count = merge->input_count;
    for (size_t i = count; i-- > 0;) {
        heap[i] = &merge->inputs[i];
        heap[i]->order_ns = order_ns(heap[i]);
        sift_down(heap, count, i);
    }
    for (; count > 0 && heap[0]->has_event; sift_down(heap, count, 0)) {
        struct merge_input *first = heap[0];
        int64_t second_ns = INT64_MAX;
        for (size_t child = 1; child <= 2 && child < count; child++)
            second_ns = earlier_ns(second_ns, heap[child]->order_ns);
        do {
            pass_event(merge, first);
            first->has_event = record_reader_next(first->reader);
            first->order_ns = order_ns(first);
        } while (first->has_event && first->order_ns <= second_ns);
    }
}

/* A device that only some ranks were given belongs to the job while any of those ran. */
static void emit_active_intervals(struct merge *merge)
{
    struct interval intervals[MAX_CHANNELS];
    for (size_t i = 0; i < merge->channels.count; i++)
        intervals[i] = (struct interval){INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < merge->input_count; i++) {
        const struct merge_input *input = &merge->inputs[i];
        for (int j = 0; input->started && j < input->channel_count; j++) {
            if (input->map[j] < 0)
                continue;
            struct interval *active = &intervals[input->map[j]];
            active->begin_ns = earlier_ns(active->begin_ns, input->start_ns);
            active->end_ns = later_ns(active->end_ns, input->last_ns);
        }
    }
    for (size_t i = 0; i < merge->channels.count; i++)
        if (intervals[i].begin_ns < intervals[i].end_ns)
            emit_active_interval(merge->sink, (int)i, intervals[i]);
}

static void check_input(struct merge *merge, const struct merge_input *input)
{
    const struct record_reader *reader = input->reader;
    if (!input->stopped)
        notes_add(&merge->notes, NOTE_CUT_SHORT,
                  "%s has no end: its process was killed or is still running, or the disk was "
                  "full. The figures cover what it does hold.",
                  reader->path);
    if (reader->damaged_lines > 0)
        notes_add(&merge->notes, NOTE_DAMAGED,
                  "%s is damaged from line %" PRId64 "; %" PRId64 " lines could not be used.",
                  reader->path, reader->first_damaged_line, reader->damaged_lines);
    if (reader->unknown_lines > 0)
        notes_add(
            &merge->notes, NOTE_UNKNOWN_LINES,
            "%s holds things that this joules does not know, which were skipped: on line %" PRId64
            ", and %" PRId64
            " in all. If a later joules wrote it, upgrade to use them; otherwise it is damaged.",
            reader->path, reader->first_unknown_line, reader->unknown_lines);
    if (reader->read_errno)
        notes_add(&merge->notes, NOTE_DAMAGED, "%s could not be read to its end: %s.", reader->path,
                  strerror(reader->read_errno));
    merge->outcome.cut_short |= !input->stopped || !input->started || reader->damaged_lines > 0;
}

static void finish(struct merge *merge)
{
    int64_t stop_ns = 0;
    for (size_t i = 0; i < merge->input_count; i++) {
        check_input(merge, &merge->inputs[i]);
        stop_ns = later_ns(stop_ns, merge->inputs[i].last_ns);
    }
    emit_notes(merge->sink, NO_CHANNEL, &merge->notes);
    if (!merge->started)
        emit_start(merge->sink, stop_ns);
    if (merge->input_count > 1)
        emit_active_intervals(merge);
    emit_stop(merge->sink, stop_ns, merge->outcome);
}

static bool find_newest_mark(struct merge_input *input, struct error *error)
{
    struct record_reader *reader = record_reader_open(input->reader->path, error);
    input->newest_mark_ns = NO_MARK_NS;
    while (reader && record_reader_next(reader))
        if (reader->event.type == EVENT_MARK)
            input->newest_mark_ns =
                later_ns(input->newest_mark_ns, mark_time_ns(reader->event.mark));
    record_reader_close(reader);
    return reader != NULL;
}

/* A run has the windows of the monitors inside it, unless they outlived it or lost touch with it.
 */
static bool find_repeats(struct merge *merge, struct merge_input *input, struct error *error)
{
    const char *outer_ids = input->reader->parser.origin.outer_ids;
    input->repeated_until_ns = NO_MARK_NS;
    for (size_t i = 0; *outer_ids && i < merge->input_count; i++) {
        struct merge_input *outer = &merge->inputs[i];
        const char *id = outer->reader->parser.origin.id;
        if (!*id || !strstr(outer_ids, id))
            continue;
        input->is_inner = true;
        if (outer->newest_mark_ns == 0 && !find_newest_mark(outer, error))
            return false;
        input->repeated_until_ns = later_ns(input->repeated_until_ns, outer->newest_mark_ns);
    }
    return true;
}

/* Every file's channels come first, because one rank's foreign module is another's own. */
static bool open_inputs(struct merge *merge, const char *const *paths, struct error *error)
{
    for (size_t i = 0; i < merge->input_count; i++) {
        struct merge_input *input = &merge->inputs[i];
        input->reader = record_reader_open(paths[i], error);
        if (!input->reader)
            return false;
        if (i == 0)
            emit_origin(merge->sink, input->reader->event.origin);
        const struct event *event = &input->reader->event;
        while ((input->has_event = record_reader_next(input->reader)) &&
               event->type == EVENT_CHANNEL)
            add_channel(merge, input, event->channel);
    }
    for (size_t i = 0; i < merge->input_count; i++)
        if (!find_repeats(merge, &merge->inputs[i], error))
            return false;
    emit_new_channels(merge);
    return true;
}

bool merge_host(const char *const *paths, size_t count, const struct notes *notes, struct sink sink,
                struct error *error)
{
    struct merge merge = {sink, calloc(count, sizeof(struct merge_input)), count,
                          .outcome.exit_code = -1};
    struct merge_input **heap = (struct merge_input **)calloc(count, sizeof *heap);
    if (!merge.inputs || !heap) {
        free(merge.inputs);
        free((void *)heap);
        return fail_out_of_memory(error);
    }
    notes_add_all(&merge.notes, notes);
    merge.outcome.cut_short = notes_have_any(notes, NOTES_DATA_LOST);
    bool opened = open_inputs(&merge, paths, error);
    if (opened) {
        pass_all_events(&merge, heap);
        finish(&merge);
    }
    for (size_t i = 0; i < count; i++)
        record_reader_close(merge.inputs[i].reader);
    free(merge.inputs);
    free((void *)heap);
    free(merge.channels.items);
    notes_free(&merge.notes);
    return opened;
}
