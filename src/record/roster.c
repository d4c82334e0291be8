#include "record/roster.h"

#include "base/names.h"
#include "base/text.h"
#include "record/reader.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_JOBS_SHOWN 3
#define MAX_RANGES_SHOWN 12

static int compare_ranks(const void *left, const void *right)
{
    int left_rank = ((const struct member *)left)->origin.rank;
    int right_rank = ((const struct member *)right)->origin.rank;
    return (left_rank > right_rank) - (left_rank < right_rank);
}

static int compare_hosts(const struct member *left, const struct member *right)
{
    int order = strverscmp(left->origin.host, right->origin.host);
    return order ? order : strcmp(left->origin.boot_id, right->origin.boot_id);
}

static int compare_members(const void *left, const void *right)
{
    int order = compare_hosts(left, right);
    order = order ? order : compare_ranks(left, right);
    return order
               ? order
               : strcmp(((const struct member *)left)->path, ((const struct member *)right)->path);
}

/* A folder and a file in it may both have been named. */
static bool is_new_file(struct names *seen, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    struct text identity = {0};
    text_printf(&identity, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    size_t before = seen->strings.count;
    bool is_new = names_add(seen, text_string(&identity)) < 0 || seen->strings.count > before;
    text_free(&identity);
    return is_new;
}

static bool add_member(struct roster *roster, const char *path, struct error *error)
{
    struct record_reader *reader = record_reader_open(path, error);
    if (!reader)
        return false;
    struct member *member = LIST_ADD(&roster->members);
    if (member) {
        struct text command = {0};
        for (char *const *word = reader->event.origin->command; word && *word; word++)
            text_printf(&command, "%s%s", command.length ? " " : "", *word);
        *member = (struct member){.path = path, .origin = *reader->event.origin};
        member->origin.command = NULL;
        COPY_STRING(member->command, text_string(&command));
        text_free(&command);
    }
    record_reader_close(reader);
    return member || fail_out_of_memory(error);
}

static bool run_same_program(const struct member *left, const struct member *right)
{
    size_t length = strcspn(left->command, " ");
    return length == strcspn(right->command, " ") &&
           memcmp(left->command, right->command, length) == 0;
}

/* With no launcher to name the job, one run of one program per host is still likely to be one. */
static bool looks_like_one_job(const struct roster *roster)
{
    const struct member *members = roster->members.items;
    for (size_t i = 0; i < roster->members.count; i++) {
        if (members[i].origin.rank >= 0 || !run_same_program(&members[0], &members[i]))
            return false;
        if (i > 0 && strcmp(members[i - 1].origin.host, members[i].origin.host) == 0 &&
            strcmp(members[i - 1].origin.job, members[i].origin.job) != 0)
            return false;
    }
    return true;
}

/* File names begin with a tag of their job, up to the first dash. */
static void describe_job(struct text *text, const struct member *member)
{
    const char *slash = strrchr(member->path, '/');
    const char *dash = strchr(slash ? slash : member->path, '-');
    int length = dash ? (int)(dash - member->path + 1) : (int)strlen(member->path);
    text_printf(text, "\n  %.*s%s  %s", length, member->path, dash ? "*" : "", member->command);
}

static bool check_one_job(struct roster *roster, struct error *error)
{
    struct names jobs = {0};
    struct text list = {0};
    for (size_t i = 0; i < roster->members.count; i++) {
        size_t before = jobs.strings.count;
        names_add(&jobs, roster->members.items[i].origin.job);
        if (jobs.strings.count > before && before < MAX_JOBS_SHOWN)
            describe_job(&list, &roster->members.items[i]);
    }
    size_t count = jobs.strings.count;
    bool one_job = count == 1 || looks_like_one_job(roster);
    if (!one_job)
        fail(error,
             "these recordings come from %zu different jobs, which are not added up. Name the "
             "files of one, or record each job in a folder of its own:%s%s",
             count, text_string(&list), count > MAX_JOBS_SHOWN ? "\n  ..." : "");
    else if (count > 1)
        notes_add(&roster->notes, "assumed_one_job",
                  "No launcher tied these %zu hosts' recordings together. They ran the same "
                  "program, so they are added up as one job. Set JOULES_JOB to say so for sure.",
                  count);
    names_free(&jobs);
    text_free(&list);
    return one_job;
}

static void add_range(struct text *text, size_t *ranges, int first, int last)
{
    if (first > last || (*ranges)++ > MAX_RANGES_SHOWN)
        return;
    text_add(text, text->length ? ", " : "");
    if (*ranges > MAX_RANGES_SHOWN)
        text_add(text, "...");
    else if (first == last)
        text_printf(text, "%d", first);
    else
        text_printf(text, "%d-%d", first, last);
}

/* Sorts the members by rank. */
static bool check_ranks(struct roster *roster, struct error *error)
{
    const struct member *members = roster->members.items;
    qsort(roster->members.items, roster->members.count, sizeof *members, compare_ranks);
    struct text missing = {0};
    size_t ranges = 0;
    int last_rank = -1;
    int rank_count = 0;
    for (size_t i = 0; i < roster->members.count; i++) {
        const struct origin *origin = &members[i].origin;
        if (origin->rank < 0)
            continue;
        if (origin->rank == last_rank) {
            text_free(&missing);
            return fail(error,
                        "rank %d was recorded twice, in %s and %s, so these are different jobs or "
                        "copies; name the files of one",
                        origin->rank, members[i - 1].path, members[i].path);
        }
        add_range(&missing, &ranges, last_rank + 1, origin->rank - 1);
        last_rank = origin->rank;
        rank_count = origin->rank_count > rank_count ? origin->rank_count : rank_count;
    }
    if (last_rank < rank_count)
        add_range(&missing, &ranges, last_rank + 1, rank_count - 1);
    if (ranges > 0)
        notes_add(&roster->notes, "missing_ranks",
                  "There is no recording of rank %s. What only they measured is left out. Check "
                  "that every node writes to this folder.",
                  text_string(&missing));
    text_free(&missing);
    return true;
}

bool roster_read(struct roster *roster, const char *const *paths, size_t count, struct error *error)
{
    struct names seen = {0};
    fail(error, "there is no recording to read");
    for (size_t i = 0; i < count; i++)
        if (is_new_file(&seen, paths[i]) && !add_member(roster, paths[i], error))
            notes_add(&roster->notes, "damaged", "A file is left out: %s.", error->message);
    names_free(&seen);
    if (roster->members.count == 0)
        return false;
    struct member *members = roster->members.items;
    qsort(members, roster->members.count, sizeof *members, compare_members);
    if (!check_one_job(roster, error) || !check_ranks(roster, error))
        return false;
    qsort(members, roster->members.count, sizeof *members, compare_members);
    return true;
}

void roster_free(struct roster *roster)
{
    free(roster->members.items);
    notes_free(&roster->notes);
}

bool on_same_host(const struct member *left, const struct member *right)
{
    return compare_hosts(left, right) == 0;
}
