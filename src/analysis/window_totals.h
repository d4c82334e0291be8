/*
 * Totals per window name. A channel's energy counts once, for the time during which any window of
 * that name was open on it.
 */
#pragma once

#include "model/event.h"
#include "timeline/timeline.h"

/* The time during which any of some windows was open. */
struct busy_time {
    int64_t open_count;
    int64_t since_ns; /* when the count left zero */
    int64_t until_ns; /* all before this is accounted for */
};

struct account_channel {
    bool used;
    struct busy_time busy;
    struct tally tally;
    /* Windows that follow on without a pause share their edges, and so those edges' errors. */
    int64_t chain_begin_ns;
    double chain_uncertainty_j;
};

struct account {
    const char *name;
    int64_t count;
    struct busy_time busy;
    double duration_s;
    double summed_s; /* the ended windows' own lengths, which is more where they overlap */
    bool binned;
    work_list work;
    LIST(struct account_channel) channels; /* by channel index */
};

/* The curves that marks are measured on. */
struct timelines {
    struct timeline *items[MAX_CHANNELS];
    unsigned count;
};

/* Marks must come in time order, and their strings must outlive the account. */
bool account_apply(struct account *account, const struct mark *mark,
                   const struct timelines *timelines);
/* Counts the windows that are still open up to end_ns. */
void account_close(struct account *account, int64_t end_ns, const struct timelines *timelines);
/* These and account_apply() return false when memory runs out. */
bool account_copy(struct account *copy, const struct account *account);
void account_free(struct account *account);
