/* Decides, stretch by stretch, whether the energy counter can be believed. */
#pragma once

#include <stdbool.h>

#define CHECKPOINTS 8
/* Over less than this, any counter may be a little staler than its driver says. */
#define SHORTEST_TRIAL_S 0.05

enum verdict {
    COUNTER_TRUSTED,
    COUNTER_SUSPECT, /* the next stretch will show whether it or the power sensor is wrong */
    COUNTER_STUCK,
    COUNTER_JUMPED, /* it went back, or further than any load explains */
    COUNTER_TOO_LOW,
    COUNTER_TOO_HIGH,
    VERDICT_COUNT
};

/* What the two sensors say about the stretch between two counter readings. */
struct evidence {
    double length_s;
    double counter_j;
    double possible_j; /* the most that the device could have used */
    double power_j;    /* NaN where power readings cover too little of it */
    double stale_j;    /* what the counter may not show yet at its end */
    double smear_j;    /* what averaging may have moved across its end */
    double burst_j;    /* and on top of that, if the load comes in bursts */
    double sharp_j;    /* by instant power, or NaN where that was not read */
    double doubt_j;    /* how wrong power_j may be from within */
    double hidden_j;   /* what an average may hide on top of that, upwards */
    double skipped_j;  /* what one update that no reading caught may have held */
    bool too_brief;    /* a working counter need not have moved */
    bool sees_all;     /* the power sensor watched the whole stretch */
    bool dense;        /* there were many power readings */
    bool steady;       /* and they were all much the same */
};

/* Sums since an earlier reading. A small loss shows only over several stretches. */
struct checkpoint {
    double lead_j, tolerance_j, burst_j;
    double sharp_loss_j; /* how far the counter is below instant power, beyond what is normal */
    double skipped_j;    /* over the stretches whose load changed */
};

struct counter_check {
    struct checkpoint checkpoints[CHECKPOINTS];
    int checkpoint_count;
    enum verdict last_verdict;
    double last_short_j; /* how far the counter was below power */
    bool has_agreed;     /* over the last stretch, which was steady */
    double behind_j;     /* what the counter missed during its faults, and may yet catch up on */
};

struct judgement {
    enum verdict verdict;
    double disputed_j;  /* power less the counter, where nothing settles which is right */
    bool drops_suspect; /* the stretch before this one was the counter's fault */
};

/* Starts from a reading, with the staleness and smear of that moment. */
void counter_check_start(struct counter_check *check, double stale_j, double smear_j,
                         double burst_j);
struct judgement counter_check_judge(struct counter_check *check, const struct evidence *evidence);
