#include "formats/recording/replay.h"

#include "formats/recording/merge.h"
#include "formats/recording/rank_set.h"

#include <stdlib.h>

static bool replay_hosts(const struct rank_set *ranks, struct sink sink, struct error *error)
{
    const struct member *members = ranks->members.items;
    const char **paths = calloc(ranks->members.count, sizeof *paths);
    if (!paths)
        return fail_out_of_memory(error);
    bool replayed = true;
    for (size_t first = 0, count = 0; replayed && first < ranks->members.count; first += count) {
        for (count = 0; first + count < ranks->members.count &&
                        on_same_host(&members[first], &members[first + count]);
             count++)
            paths[count] = members[first + count].path;
        replayed =
            merge_host(paths, count, first == 0 ? &ranks->notes : &(struct notes){0}, sink, error);
    }
    free(paths);
    return replayed;
}

bool replay_recordings(const char *const *paths, size_t count, struct sink sink,
                       struct error *error)
{
    struct rank_set ranks = {0};
    bool replayed = rank_set_read(&ranks, paths, count, error) && replay_hosts(&ranks, sink, error);
    rank_set_free(&ranks);
    return replayed;
}
