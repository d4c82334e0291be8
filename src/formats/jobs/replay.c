#include "formats/jobs/replay.h"

#include "formats/jobs/chosen_run.h"
#include "formats/jobs/job_windows.h"
#include "formats/jobs/merge.h"
#include "formats/jobs/parts.h"
#include "formats/jobs/rank_checks.h"
#include "formats/jobs/shared_devices.h"

#include <string.h>

#define MAX_JOBS_SHOWN 3

struct replay {
    const struct replay_options *options;
    struct recordings recordings;
    struct runs runs;
    struct names groups;
    struct job_windows windows;
    struct sink sink;
    bool has_parts;
};

/* File names begin with a tag of their run, up to the first dash. */
static void describe_job(struct text *text, const struct recording *file)
{
    const char *slash = strrchr(file->path, '/');
    const char *dash = strchr(slash ? slash : file->path, '-');
    int length = dash ? (int)(dash - file->path + 1) : (int)strlen(file->path);
    text_printf(text, "%s%.*s%s (%s)", text->length ? ", " : "", length, file->path,
                dash ? "*" : "", file->command);
}

static bool check_one_job(const struct runs *runs, struct error *error)
{
    size_t count = runs->jobs.strings.count;
    if (count == 1)
        return true;
    struct text list = {0};
    for (size_t i = 0, shown = 0; i < runs->list.count && shown < MAX_JOBS_SHOWN; i++) {
        if (runs->list.items[i].job_index == shown) {
            describe_job(&list, runs->list.items[i].files[0]);
            shown++;
        }
    }
    fail(error,
         "these recordings come from %zu different jobs. Add them up with --sum, which gives a row "
         "for each, take the --last, or name the files of one: %s%s",
         count, text_string(&list), count > MAX_JOBS_SHOWN ? ", ..." : "");
    text_free(&list);
    return false;
}

static bool replay_hosts(struct replay *replay, const struct recorded_run *run, struct error *error)
{
    struct notes notes = {0};
    if (!replay->has_parts)
        notes_add_all(&notes, &replay->recordings.notes);
    bool replayed = check_run(run, &notes) || fail_out_of_memory(error);
    for (size_t first = 0, count; replayed && first < run->file_count; first += count) {
        count = count_on_host(run, first);
        struct host_files host = {run->files + first, count, count < run->file_count,
                                  &replay->options->for_all_hosts};
        struct sink sink = job_windows_sink(&replay->windows, host.files, count, replay->sink);
        replayed = merge_host(&host, &notes, sink, error);
        notes_free(&notes);
    }
    notes_free(&notes);
    return replayed;
}

static void end_run(const struct replay *replay, size_t index)
{
    const struct recorded_run *run = &replay->runs.list.items[index];
    const struct recording *outer = run->files[0]->outer;
    struct text name = {0};
    add_run_name(&name, &replay->runs, index);
    struct run_place place = {text_string(&name),
                              text_string(&name),
                              run->part_index,
                              .is_inner = outer,
                              .outer_index = outer ? outer->run_index : 0,
                              .has_inner = run->files[0]->has_inner,
                              .is_one_job = replay->runs.jobs.strings.count == 1};
    if (replay->groups.strings.count > 0)
        place.part_name = replay->groups.strings.items[run->part_index];
    emit_event(replay->sink, &(struct event){.type = EVENT_RUN_END, .place = &place});
    text_free(&name);
}

static bool replay_all(struct replay *replay, struct error *error)
{
    for (size_t i = 0; i < replay->runs.list.count; i++) {
        if (!replay_hosts(replay, &replay->runs.list.items[i], error))
            return false;
        if (replay->has_parts)
            end_run(replay, i);
    }
    job_windows_add_notes(&replay->windows, &replay->recordings.notes);
    emit_notes(replay->sink, NO_CHANNEL, &replay->recordings.notes);
    return true;
}

static bool prepare(struct replay *replay, struct error *error)
{
    const struct replay_options *options = replay->options;
    struct runs *runs = &replay->runs;
    bool adds_jobs = options->adds_jobs || options->group_key;
    if (!runs_find(runs, &replay->recordings, adds_jobs ? RUNS_TO_ADD : RUNS_OF_ONE_JOB, error) ||
        !(adds_jobs || check_one_job(runs, error)) ||
        !assign_parts(runs, options->group_key, &replay->groups, error))
        return false;
    replay->has_parts = adds_jobs || runs->list.count > 1;
    if (replay->has_parts && !find_shared_devices(runs, options->is_system_scope))
        return fail_out_of_memory(error);
    return job_windows_read(&replay->windows, &replay->recordings, runs, &options->for_all_hosts,
                            error);
}

bool replay_runs(const char *const *paths, size_t count, const struct replay_options *options,
                 struct sink sink, struct error *error)
{
    struct replay replay = {options, .sink = sink};
    bool replayed = recordings_read(&replay.recordings, paths, count, error) &&
                    keep_chosen_recordings(&replay.recordings, options, error) &&
                    prepare(&replay, error) && replay_all(&replay, error);
    job_windows_free(&replay.windows);
    names_free(&replay.groups);
    runs_free(&replay.runs);
    recordings_free(&replay.recordings);
    return replayed;
}
