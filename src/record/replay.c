#include "record/replay.h"

#include "record/merge.h"
#include "record/roster.h"

#include <stdlib.h>

static bool replay_hosts(const struct roster *roster, struct sink sink, struct error *error)
{
    const struct member *members = roster->members.items;
    const char **paths = calloc(roster->members.count, sizeof *paths);
    if (!paths)
        return fail_out_of_memory(error);
    bool replayed = true;
    for (size_t first = 0, count = 0; replayed && first < roster->members.count; first += count) {
        for (count = 0; first + count < roster->members.count &&
                        on_same_host(&members[first], &members[first + count]);
             count++)
            paths[count] = members[first + count].path;
        replayed =
            merge_host(paths, count, first == 0 ? &roster->notes : &(struct notes){0}, sink, error);
    }
    free(paths);
    return replayed;
}

bool replay_recordings(const char *const *paths, size_t count, struct sink sink,
                       struct error *error)
{
    struct roster roster = {0};
    bool replayed = roster_read(&roster, paths, count, error) && replay_hosts(&roster, sink, error);
    roster_free(&roster);
    return replayed;
}
