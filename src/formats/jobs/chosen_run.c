#include "formats/jobs/chosen_run.h"

#include "formats/jobs/runs.h"

#include <stdlib.h>

struct choice {
    const char **paths; /* with room for all */
    size_t count;
    struct notes notes;
};

static bool choose_monitor(struct choice *choice, const struct runs *runs, const char *id,
                           struct error *error)
{
    for (size_t i = 0; i < runs->file_count; i++) {
        if (strcmp(runs->files[i]->origin.id, id) != 0)
            continue;
        const struct recorded_run *run = &runs->list.items[runs->files[i]->run_index];
        for (; choice->count < run->file_count; choice->count++)
            choice->paths[choice->count] = run->files[choice->count]->path;
        return true;
    }
    return fail(error, "the monitor's recording is not in its folder. If a 'joules run' around the "
                       "program records there, load the folder once that has ended");
}

/* The run itself, or the outermost one that it ran inside. */
static size_t outer_run_index(const struct runs *runs, size_t index)
{
    const struct recording *outer = runs->list.items[index].files[0]->outer;
    return outer ? outer->run_index : index;
}

/* With the runs inside it, and its job's marks. It chooses nothing where there is no other. */
static void choose_last(struct choice *choice, const struct runs *runs,
                        const struct recordings *recordings)
{
    size_t outer_count = 0;
    size_t last = 0;
    for (size_t i = 0; i < runs->list.count; i++) {
        if (outer_run_index(runs, i) == i) {
            outer_count++;
            last = i;
        }
    }
    if (outer_count < 2)
        return;
    const char *job = run_origin(&runs->list.items[last])->provenance.job;
    for (size_t i = 0; i < recordings->list.count; i++) {
        const struct recording *file = &recordings->list.items[i];
        const char *name = file->origin.provenance.job;
        if (file->origin.only_marks ? !*name || strcmp(name, job) == 0
                                    : outer_run_index(runs, file->run_index) == last)
            choice->paths[choice->count++] = file->path;
    }
    /* A file that could not be read may have been of this run. */
    notes_add_all(&choice->notes, &recordings->notes);
    notes_add(&choice->notes, NOTE_EARLIER_RUNS,
              "This is only the last of %zu runs that were recorded there.", outer_count);
}

bool keep_chosen_recordings(struct recordings *recordings, const struct replay_options *options,
                            struct error *error)
{
    if (!options->only_last_run && !options->monitor_id)
        return true;
    if (options->adds_jobs || options->group_key)
        return fail(error, "--last takes one run, and --sum and --by add up many; choose one");
    struct runs runs = {0};
    struct choice choice = {
        .paths = (const char **)calloc(recordings->list.count, sizeof *choice.paths)};
    bool kept = choice.paths ? runs_find(&runs, recordings, RUNS_OF_ONE_JOB, error)
                             : fail_out_of_memory(error);
    if (kept && options->monitor_id)
        kept = choose_monitor(&choice, &runs, options->monitor_id, error);
    else if (kept)
        choose_last(&choice, &runs, recordings);
    runs_free(&runs);
    /* Recordings point at each other, so the chosen ones are surveyed anew. */
    if (choice.count > 0) {
        recordings_free(recordings);
        *recordings = (struct recordings){.notes = choice.notes};
        kept = recordings_read(recordings, choice.paths, choice.count, error);
    }
    free((void *)choice.paths);
    return kept;
}
