/* What a sweep is to do, and in which order. */
#pragma once

#include "base/error.h"
#include "control/setting.h"
#include "model/choices.h"

#include <stddef.h>

#define MAX_LIMITS 100
#define MAX_LIMIT_W 100000
#define MAX_ROUNDS 100000

/* From the lowest to the highest, and each once. Empty when zeroed. */
struct limit_list {
    size_t count;
    double watts[MAX_LIMITS];
};

/* A point is one limit. With no limits there is one point, which leaves the GPUs as they are. */
struct plan {
    struct limit_list limits;
    int rounds; /* each runs every point once */
    struct scope_choice scope;
};

/* "150,200,250", "150:300:25" or a mixture. A failure says what was expected. */
bool limit_list_parse(const char *string, struct limit_list *list, struct error *expected);

size_t plan_point_count(const struct plan *plan);
size_t plan_run_count(const struct plan *plan);
/* NaN where there are no limits. */
double plan_limit_w(const struct plan *plan, size_t point);
/* What the GPUs are set to at this point. Empty where there are no limits. */
struct setting plan_setting(const struct plan *plan, size_t point);

/* Zeroed at first. */
struct running_order {
    int rounds_done;
    size_t points[MAX_LIMITS];
    size_t place_sums[MAX_LIMITS]; /* of each point, over the rounds so far */
};

/*
 * Puts the next round in `points`. Over two rounds or more every point gets the same mean place,
 * as nearly as whole places allow, so a steady drift such as warming up favours none.
 */
void plan_next_round(const struct plan *plan, struct running_order *order);
