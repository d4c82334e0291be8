#include "timeline/counter_check.h"

#include "base/extremes.h"

#include <math.h>
#include <string.h>

/* Sound counters are reported to differ from power by up to 4%. */
#define NORMAL_DISAGREEMENT 0.06
/* An idle device draws more than this share of its full load. */
#define STUCK_SHARE 0.02
/* No aliasing makes a sensor this many times wrong. */
#define WILD_FACTOR 10

static bool is_fault(enum verdict verdict)
{
    return verdict != COUNTER_TRUSTED;
}

static void add_checkpoint(struct counter_check *check, double stale_j, double smear_j,
                           double burst_j)
{
    if (check->checkpoint_count < CHECKPOINTS)
        check->checkpoint_count++;
    memmove(check->checkpoints + 1, check->checkpoints,
            (CHECKPOINTS - 1) * sizeof *check->checkpoints);
    check->checkpoints[0] =
        (struct checkpoint){-stale_j / 2, stale_j / 2 + smear_j, .burst_j = burst_j};
}

/* On which side of power the counter lies, beyond all tolerance, since any recent reading. */
static int side_of_power(struct counter_check *check, const struct evidence *evidence)
{
    int side = 0;
    int count = evidence->sees_all ? check->checkpoint_count : 1;
    for (int i = 0; i < count; i++) {
        struct checkpoint *since = &check->checkpoints[i];
        since->lead_j += evidence->counter_j - evidence->power_j;
        since->tolerance_j += NORMAL_DISAGREEMENT * evidence->power_j + evidence->doubt_j;
        double lead_j = since->lead_j + evidence->stale_j / 2;
        double tolerance_j = since->tolerance_j + evidence->stale_j / 2 + evidence->smear_j;
        double bursts_j = since->burst_j + evidence->burst_j;
        /* Bursts do not excuse a counter that instant power has found short for seconds too. */
        since->sharp_loss_j +=
            (1 - 2 * NORMAL_DISAGREEMENT) * evidence->sharp_j - evidence->counter_j;
        bool corroborated = i > 0 && since->sharp_loss_j > evidence->stale_j;
        if (lead_j < -tolerance_j - (corroborated ? 0 : bursts_j))
            side = -1;
        else if (lead_j > tolerance_j + bursts_j + evidence->hidden_j + since->skipped_j +
                              evidence->skipped_j)
            side = 1;
        since->skipped_j += evidence->steady ? 0 : evidence->skipped_j;
    }
    /* What the sensor did not see must not count against the counter later. */
    check->checkpoint_count = evidence->hidden_j > 0 || !evidence->sees_all ? 0 : count;
    return side;
}

/* Faults that need no close comparison. */
static enum verdict plain_verdict(const struct counter_check *check,
                                  const struct evidence *evidence)
{
    /* Where reads cost the counter energy, it falls a little between two updates. */
    double lowest_j = evidence->too_brief ? -evidence->stale_j / 2 : 0;
    if (!(evidence->counter_j >= lowest_j && evidence->counter_j <= evidence->possible_j))
        return COUNTER_JUMPED;
    double least_j = isnan(evidence->power_j) ? 0 : STUCK_SHARE * evidence->power_j;
    if (evidence->counter_j <= least_j)
        return evidence->too_brief && check->last_verdict != COUNTER_STUCK ? COUNTER_TRUSTED
                                                                           : COUNTER_STUCK;
    if (!evidence->steady || evidence->hidden_j > 0)
        return COUNTER_TRUSTED;
    if (evidence->counter_j > WILD_FACTOR * (evidence->power_j + evidence->stale_j))
        return COUNTER_JUMPED;
    return evidence->counter_j * WILD_FACTOR < evidence->power_j - evidence->stale_j
               ? COUNTER_STUCK
               : COUNTER_TRUSTED;
}

/* A sensor that watches all the time has the last word. A convicted counter must clearly recover.
 */
static enum verdict against_full_sensor(const struct counter_check *check,
                                        const struct evidence *evidence, int side)
{
    double lead_j = evidence->counter_j - evidence->power_j;
    double normal_j = NORMAL_DISAGREEMENT * evidence->power_j + evidence->doubt_j;
    bool proves_nothing = evidence->too_brief || evidence->hidden_j > 0;
    if (side == 0 && check->last_verdict == COUNTER_TOO_LOW)
        side = lead_j < -normal_j || proves_nothing ? -1 : 0;
    else if (side == 0 && check->last_verdict == COUNTER_TOO_HIGH)
        side = lead_j > normal_j || proves_nothing ? 1 : 0;
    if (side == 0)
        return COUNTER_TRUSTED;
    return side < 0 ? COUNTER_TOO_LOW : COUNTER_TOO_HIGH;
}

/* A part-time sensor can alias, so only a change in how the two agree casts suspicion. */
static enum verdict against_partial_sensor(const struct counter_check *check,
                                           const struct evidence *evidence, int side)
{
    return side < 0 && check->has_agreed && evidence->steady ? COUNTER_SUSPECT : COUNTER_TRUSTED;
}

/* Whether the counter is making up for what power has already counted. */
static bool is_catching_up(const struct counter_check *check, const struct evidence *evidence)
{
    double lead_j = evidence->counter_j - evidence->power_j;
    /* The fault may have begun in the stretch before the one that showed it. */
    double most_j =
        (1 + NORMAL_DISAGREEMENT) * check->behind_j + evidence->power_j + evidence->doubt_j;
    return check->behind_j > 0 && lead_j > check->behind_j / 2 && lead_j <= most_j;
}

static enum verdict compare(const struct counter_check *check, const struct evidence *evidence,
                            int side)
{
    if (is_catching_up(check, evidence) && (side > 0 || evidence->steady))
        return COUNTER_JUMPED;
    return evidence->sees_all ? against_full_sensor(check, evidence, side)
                              : against_partial_sensor(check, evidence, side);
}

void counter_check_start(struct counter_check *check, double stale_j, double smear_j,
                         double burst_j)
{
    check->checkpoint_count = 0;
    add_checkpoint(check, stale_j, smear_j, burst_j);
}

struct judgement counter_check_judge(struct counter_check *check, const struct evidence *evidence)
{
    struct judgement judgement = {.verdict = plain_verdict(check, evidence)};
    bool comparable = !is_fault(judgement.verdict) && !isnan(evidence->power_j);
    int side = comparable ? side_of_power(check, evidence) : 0;
    if (evidence->length_s < SHORTEST_TRIAL_S)
        side = 0;
    if (comparable)
        judgement.verdict = compare(check, evidence, side);

    bool rejected = is_fault(judgement.verdict);
    if (comparable && judgement.verdict != COUNTER_JUMPED &&
        (rejected || (side != 0 && evidence->steady)))
        judgement.disputed_j = evidence->power_j - evidence->counter_j;
    /* An aliased sensor goes on disagreeing, or starts to wander. */
    double short_j = evidence->power_j - evidence->counter_j;
    bool recovered = evidence->steady && short_j < check->last_short_j / 2;
    judgement.drops_suspect = check->last_verdict == COUNTER_SUSPECT && (rejected || recovered);
    if (rejected && !isnan(short_j))
        check->behind_j = greater(check->behind_j + short_j, 0);
    else if (check->last_verdict == COUNTER_SUSPECT && !judgement.drops_suspect)
        check->behind_j = 0;

    if (rejected || !comparable)
        check->checkpoint_count = 0;
    add_checkpoint(check, evidence->stale_j, evidence->smear_j, evidence->burst_j);
    check->has_agreed = comparable && !rejected && side == 0 && evidence->steady &&
                        short_j < NORMAL_DISAGREEMENT * evidence->power_j + evidence->stale_j / 2;
    check->last_short_j = short_j;
    check->last_verdict = judgement.verdict;
    return judgement;
}
