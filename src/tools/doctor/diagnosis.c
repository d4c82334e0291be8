#include "tools/doctor/diagnosis.h"

#include "analysis/parent_check.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

#define ROUGH_TOLERANCE 0.1
#define SHORTEST_COMPARISON_S 1.5
#define SLOW_READ_S 0.05
#define SLOW_UPDATE_S 0.5

static enum answer answer(bool yes)
{
    return yes ? ANSWER_YES : ANSWER_NO;
}

static void check_agreement(struct diagnosis *diagnosis, const struct comparison *gentle)
{
    diagnosis->counter_agrees = answer(gentle->state_s[COUNTER_DISAGREES] == 0);
    if (diagnosis->counter_agrees == ANSWER_NO)
        notes_add(
            &diagnosis->faults, NOTE_COUNTER_DISAGREES,
            "The energy counter says %.1f W and the power readings say %.1f W. One is wrong, "
            "or the load keeps step with a power sensor that looks only part of the time. "
            "Try again under a steady load. Runs keep both figures and widen the uncertainty.",
            gentle->counter_j / gentle->length_s, gentle->power_j / gentle->length_s);
    else if (gentle->tolerance > ROUGH_TOLERANCE)
        notes_add(&diagnosis->notes, NOTE_LOAD_CHANGED,
                  "The load changed, so the counter was checked only to within %.0f%%. Try again "
                  "under a steady load.",
                  100 * gentle->tolerance);
}

static void check_disturbance(struct diagnosis *diagnosis, const struct comparison *gentle)
{
    const struct comparison *rapid = &diagnosis->examination.rapid;
    if (rapid->length_s < SHORTEST_COMPARISON_S)
        return;
    double kept = diagnosis->rapid_counter_ratio / diagnosis->counter_ratio;
    diagnosis->counter_disturbed =
        answer(rapid->state_s[COUNTER_SOUND] < rapid->length_s && kept < 1 - gentle->tolerance);
    if (diagnosis->counter_disturbed == ANSWER_YES)
        notes_add(&diagnosis->faults, NOTE_COUNTER_DISTURBED,
                  "Read rapidly, the energy counter lost %.0f%% of its energy. joules reads it "
                  "about once a second; stop other tools that poll it or instant power.",
                  100 * (1 - kept));
}

static void report_stuck(struct diagnosis *diagnosis, const struct probe *probe)
{
    if (diagnosis->examination.behaviours[POWER_W].reads > 0)
        notes_add(&diagnosis->faults, NOTE_COUNTER_STUCK,
                  "The energy counter stands still, or nearly, so runs use the power readings. "
                  "Reloading the driver or rebooting may restart it.");
    else if (probe->is_part_of_cpu)
        notes_add(&diagnosis->notes, NOTE_COUNTER_IDLE,
                  "The energy counter stood still. This part of the CPU may be switched off.");
    else
        notes_add(&diagnosis->faults, NOTE_COUNTER_STUCK,
                  "The energy counter stands still, and there is no power reading to replace it. "
                  "Virtual machines often show such a counter.");
}

static void check_counter(struct diagnosis *diagnosis, const struct probe *probe)
{
    const struct examination *examination = &diagnosis->examination;
    const struct comparison *gentle = &examination->gentle;
    if (examination->counter_jumps > 0)
        notes_add(&diagnosis->faults, NOTE_COUNTER_RESET,
                  "The energy counter went back or jumped, as it does when the device or its "
                  "driver is reset. Look in the kernel's log. Runs leave out such steps, or bridge "
                  "them from power.");
    if (gentle->length_s < SHORTEST_COMPARISON_S)
        return;
    diagnosis->counter_ratio = gentle->counter_j / gentle->power_j;
    diagnosis->rapid_counter_ratio = examination->rapid.counter_j / examination->rapid.power_j;
    diagnosis->counter_moves = answer(gentle->state_s[COUNTER_STUCK] < SHORTEST_COMPARISON_S);
    if (diagnosis->counter_moves == ANSWER_NO) {
        report_stuck(diagnosis, probe);
    } else if (examination->counter_jumps == 0 && !isnan(gentle->power_j)) {
        check_agreement(diagnosis, gentle);
        check_disturbance(diagnosis, gentle);
    }
}

static void check_reads(struct diagnosis *diagnosis, const struct probe *probe)
{
    size_t reads = 0;
    size_t failures = 0;
    double read_s = 0;
    for (enum quantity quantity = POWER_W; quantity <= COUNTER_J; quantity++) {
        const struct behaviour *behaviour = &diagnosis->examination.behaviours[quantity];
        reads += behaviour->reads;
        failures += behaviour->failures;
        read_s = fmax(read_s, behaviour->read_s);
    }
    if (probe->hung_s > 0)
        notes_add(&diagnosis->faults, NOTE_DRIVER_HUNG,
                  "A read had not returned after %.0f s. The driver or the device is stuck: look "
                  "in the kernel's log. Runs go on without this channel.",
                  probe->hung_s);
    else if (reads == 0)
        notes_add(&diagnosis->faults, NOTE_UNREADABLE,
                  "The driver gives neither power nor energy.");
    if (failures > 0)
        notes_add(&diagnosis->faults, NOTE_READ_FAILED, "%zu of %zu reads failed: %s.", failures,
                  reads, probe->cause.message);
    if (read_s > fmax(SLOW_READ_S, probe->entry->sensor->min_step_s))
        notes_add(&diagnosis->faults, NOTE_SLOW_READS,
                  "A read takes %.0f ms, so samples come late and short windows are blurred.",
                  1000 * read_s);
    if (diagnosis->examination.impossible_readings > 0)
        notes_add(&diagnosis->faults, NOTE_IMPOSSIBLE_READINGS,
                  "Power readings that the device cannot have drawn, such as %.3g W: %zu. Runs "
                  "drop them.",
                  diagnosis->examination.impossible_w, diagnosis->examination.impossible_readings);
}

static void note_limits(struct diagnosis *diagnosis)
{
    const struct examination *examination = &diagnosis->examination;
    const struct behaviour *power = &examination->behaviours[POWER_W];
    const struct channel *channel = diagnosis->channel;
    if (channel->kind == KIND_GPU && !channel->gated &&
        examination->behaviours[COUNTER_J].reads == 0)
        notes_add(&diagnosis->notes, NOTE_NO_COUNTER,
                  "It has no energy counter of its own, so its energy comes from power readings, "
                  "which can miss a fast, regular load.");
    if ((channel->quantities & BIT(INSTANT_POWER_W)) &&
        examination->behaviours[INSTANT_POWER_W].reads == 0)
        notes_add(&diagnosis->notes, NOTE_NO_INSTANT_POWER,
                  "It gives no instant power, only an average, which blurs short windows.");
    if (channel->kind == KIND_MODULE && power->reads == 0)
        notes_add(&diagnosis->notes, NOTE_NO_POWER,
                  "It has no power reading, so nothing checks its energy counter.");
    if (power->reads > power->failures && !power->changed &&
        diagnosis->counter_agrees != ANSWER_YES)
        notes_add(&diagnosis->notes, NOTE_POWER_STEADY,
                  "The power reading never changed. If the load did, the sensor is stuck.");
    if (examination->behaviours[COUNTER_J].period_s > SLOW_UPDATE_S)
        notes_add(&diagnosis->notes, NOTE_SLOW_SENSOR,
                  "The energy counter moves only every %.1f s, which blurs shorter windows.",
                  examination->behaviours[COUNTER_J].period_s);

    struct text names = {0};
    FOR_EACH_QUANTITY (quantity, examination->missing_status)
        text_printf(&names, "%s%s", names.length ? ", " : "", quantity_name(quantity));
    if (names.length > 0)
        notes_add(&diagnosis->notes, NOTE_STATUS_MISSING,
                  "These cannot be read, so they are null: %s.", text_string(&names));
    text_free(&names);
}

static enum health judge(const struct diagnosis *diagnosis, const struct probe *probe)
{
    if (diagnosis->channel->estimated)
        return HEALTH_ESTIMATE;
    if (!is_testable(diagnosis->channel) || probe->hung_s > 0)
        return HEALTH_UNUSABLE;
    if (diagnosis->faults.list.count == 0)
        return HEALTH_GOOD;
    return isnan(diagnosis->examination.mean_power_w) ? HEALTH_UNUSABLE : HEALTH_FAULTY;
}

/* As a run does, with a second's energy in place of the run's. */
static void check_containers(struct diagnoses *diagnoses)
{
    struct channel_tree tree = {.count = (unsigned)diagnoses->list.count};
    struct figures figures[MAX_CHANNELS];
    for (unsigned i = 0; i < tree.count; i++) {
        const struct diagnosis *diagnosis = &diagnoses->list.items[i];
        tree.channels[i] = diagnosis->channel;
        figures[i] =
            (struct figures){.coverage = 1, .energy_j = diagnosis->examination.mean_power_w};
    }
    channel_tree_link(&tree);
    struct channel_set low = parents_below_children(&tree, figures);
    for (unsigned i = 0; i < tree.count; i++) {
        struct diagnosis *diagnosis = &diagnoses->list.items[i];
        if (channel_set_has(&low, i) && diagnosis->health <= HEALTH_FAULTY) {
            notes_add(&diagnosis->faults, NOTE_READS_LOW, READS_LOW_TEXT);
            diagnosis->health = HEALTH_FAULTY;
        }
    }
}

bool diagnose(const struct probes *probes, struct diagnoses *diagnoses)
{
    for (size_t i = 0; i < probes->list.count; i++) {
        const struct probe *probe = &probes->list.items[i];
        const struct sensor *sensor = probe->entry->sensor;
        struct diagnosis *diagnosis = LIST_ADD(&diagnoses->list);
        if (!diagnosis || !examine(probe, &diagnosis->examination))
            return false;
        diagnosis->channel = &sensor->channel;
        diagnosis->counter_ratio = diagnosis->rapid_counter_ratio = NAN;
        bool readable = sensor->channel.quantities & ENERGY_QUANTITIES;
        notes_add_all(readable ? &diagnosis->notes : &diagnosis->faults, &sensor->notes);
        if (is_testable(&sensor->channel)) {
            check_reads(diagnosis, probe);
            check_counter(diagnosis, probe);
        }
        if (is_testable(&sensor->channel) && probe->hung_s == 0)
            note_limits(diagnosis);
        diagnosis->health = judge(diagnosis, probe);
    }
    check_containers(diagnoses);
    return true;
}

void diagnoses_free(struct diagnoses *diagnoses)
{
    for (size_t i = 0; i < diagnoses->list.count; i++) {
        notes_free(&diagnoses->list.items[i].faults);
        notes_free(&diagnoses->list.items[i].notes);
    }
    free(diagnoses->list.items);
    *diagnoses = (struct diagnoses){0};
}

enum health overall_health(const struct diagnoses *diagnoses)
{
    enum health worst = diagnoses->list.count > 0 ? HEALTH_GOOD : HEALTH_UNUSABLE;
    for (size_t i = 0; i < diagnoses->list.count; i++)
        if (diagnoses->list.items[i].health > worst)
            worst = diagnoses->list.items[i].health;
    return worst;
}

const char *health_name(enum health health)
{
    static const char *const names[] = {
        [HEALTH_GOOD] = "good",
        [HEALTH_ESTIMATE] = "estimate",
        [HEALTH_FAULTY] = "faulty",
        [HEALTH_UNUSABLE] = "unusable",
    };
    return names[health];
}
