#include "render/markdown/caveats.h"

#define MAX_CODES 6

static const struct {
    const char *clause;
    size_t count;
    enum note_code codes[MAX_CODES];
} caveats[] = {
#define CAVEAT(clause, ...)                                                                        \
    {                                                                                              \
        clause, COUNT_OF(((enum note_code[]){__VA_ARGS__})),                                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
    CAVEAT("the job may have used other nodes, which were not measured",
           NOTE_OTHER_NODES_UNMEASURED),
    CAVEAT("some ranks or nodes left no recording", NOTE_MISSING_RANKS),
    CAVEAT("a recording was cut short or damaged", NOTE_CUT_SHORT, NOTE_DAMAGED),
    CAVEAT("hosts or runs that lack the others' sensors are left out", NOTE_MIXED_SCOPES),
    CAVEAT("some or all of the chosen scope has no sensor", NOTE_SCOPE_UNMEASURED),
    CAVEAT("some accelerators were not read", NOTE_ACCELERATOR_UNREAD, NOTE_FORBIDDEN_GPU),
    CAVEAT("some devices were read only after the start", NOTE_SLOW_START),
    CAVEAT("the devices that were measured may not be exactly the job's", NOTE_DEVICE_ORDER,
           NOTE_VISIBLE_DEVICES, NOTE_GPUS_ASSUMED),
    CAVEAT("other processes used the devices too, and their energy is included",
           NOTE_OTHER_PROCESSES),
    CAVEAT("the job had only part of a GPU, and the whole one is counted", NOTE_WHOLE_GPU),
    CAVEAT("the measurement may have gone on after the job ended", NOTE_END_UNSEEN),
    CAVEAT("a power sensor looked stuck, so the figure is unreliable", NOTE_POWER_STUCK),
    CAVEAT("an energy counter failed or disagreed with the power readings", NOTE_COUNTER_STUCK,
           NOTE_COUNTER_RESET, NOTE_COUNTER_DISAGREES, NOTE_COUNTER_DISTURBED),
    CAVEAT("impossible readings were dropped", NOTE_IMPOSSIBLE_READINGS),
    CAVEAT("power was seen only part of the time, so the error may exceed the ±",
           NOTE_PART_TIME_SENSOR),
    CAVEAT("the meter is slow, and suits only long runs", NOTE_SLOW_SENSOR),
    CAVEAT("the run was too short for the sensors to see much of it", NOTE_TOO_SHORT),
    CAVEAT("a log's columns, units or devices had to be assumed", NOTE_COLUMNS_GUESSED,
           NOTE_UNIT_ASSUMED, NOTE_DECIMAL_MARK_ASSUMED, NOTE_ONE_GPU_ASSUMED, NOTE_NODE_ASSUMED,
           NOTE_SENSORS_UNDESCRIBED),
    CAVEAT("several logs or hosts were taken to have run side by side", NOTE_LOGS_ADDED,
           NOTE_ASSUMED_ONE_JOB),
    CAVEAT("the rails that were added up may not be all that the module draws", NOTE_RAILS_ADDED),
    CAVEAT("some devices were throttled", NOTE_THROTTLED, NOTE_THERMAL_THROTTLING,
           NOTE_HARDWARE_THROTTLING),
    CAVEAT("a power limit or clock lock did not hold", NOTE_SETTING_LOST),
    CAVEAT("some windows are missing or cut short", NOTE_WINDOWS_LOST, NOTE_WINDOWS_LATE,
           NOTE_WINDOWS_OUTSIDE, NOTE_WINDOWS_CLIPPED),
    CAVEAT("a window was never ended, and counts to the end", NOTE_WINDOW_UNENDED),
    CAVEAT("some windows leave out hosts that did not mark them", NOTE_WINDOW_ON_SOME_HOSTS),
    CAVEAT("the amount of work is in doubt", NOTE_WORK_MISSING, NOTE_TOKENS_UNCERTAIN),
    CAVEAT("the idle draw is in doubt", NOTE_IDLE_SHARED, NOTE_IDLE_UNSTEADY, NOTE_BELOW_IDLE),
    CAVEAT("the carbon intensity is so low that it may be in kilograms", NOTE_CARBON_INTENSITY_LOW),
    CAVEAT("some runs are left out or were never made", NOTE_RUNS_LEFT_OUT, NOTE_SWEEP_INCOMPLETE),
    CAVEAT("a single run cannot show what is chance", NOTE_SINGLE_RUN),
#undef CAVEAT
};

void add_caveat_sentence(struct text *out, const struct notes *notes)
{
    size_t said = 0;
    for (size_t i = 0; i < COUNT_OF(caveats); i++) {
        bool applies = false;
        for (size_t j = 0; j < caveats[i].count; j++)
            applies |= notes_have(notes, caveats[i].codes[j]);
        if (applies)
            text_printf(out, "%s%s", said++ == 0 ? " Note that " : "; ", caveats[i].clause);
    }
    text_add(out, said > 0 ? "." : "");
}
