/* Whether a channel's numbers can be trusted, and what is wrong with it. */
#pragma once

#include "tools/doctor/examination.h"

/* From the best to the worst. */
enum health {
    HEALTH_GOOD,
    HEALTH_ESTIMATE, /* a model, which there is no way to test */
    HEALTH_FAULTY,   /* it gives figures, but something is wrong */
    HEALTH_UNUSABLE,
};

enum answer {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES,
};

struct diagnosis {
    const struct channel *channel;
    struct examination examination;
    enum health health;
    enum answer counter_moves, counter_agrees, counter_disturbed;
    double counter_ratio, rapid_counter_ratio; /* to power: read gently, and read rapidly */
    struct notes faults;                       /* each makes it less than good */
    struct notes notes;                        /* worth knowing, but no fault */
};

struct diagnoses {
    LIST(struct diagnosis) list;
};

/* They borrow the probes' channels. False when memory runs out. */
bool diagnose(const struct probes *probes, struct diagnoses *diagnoses);
void diagnoses_free(struct diagnoses *diagnoses);

/* The worst of the channels. With none, it is unusable. */
enum health overall_health(const struct diagnoses *diagnoses);
const char *health_name(enum health health);
