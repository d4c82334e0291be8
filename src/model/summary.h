/* The figures of a run, ready to render. An unknown figure is NaN. */
#pragma once

#include "base/names.h"
#include "base/text.h"
#include "model/curves.h"
#include "model/event.h"
#include "model/footprint.h"
#include "model/notes.h"

#include <math.h>

struct total {
    double duration_s, energy_j, uncertainty_j, mean_power_w;
    double read_s; /* how long its best-read device was read. Mean power is over that time */
};

#define UNKNOWN_TOTAL ((struct total){NAN, NAN, NAN, NAN, 0})

/* Some of a total's energy. */
struct portion {
    double energy_j, uncertainty_j;
};

#define UNKNOWN_PORTION ((struct portion){NAN, NAN})

/* Empty when zeroed. It owns its words. */
struct command_line {
    char **items;
    size_t count, capacity;
};

struct channel_summary {
    struct channel channel;
    size_t host_index;
    int parent_index; /* of the nearest listed channel that contains it, or -1 */
    bool in_total, in_system_total;
    bool in_kind_total;
    struct figures figures;
    struct portion attributed; /* to the job */
    double idle_power_w, idle_uncertainty_w;
    struct notes notes;
};

struct host_summary {
    char name[128];
    double start_unix_s, end_unix_s;
    struct total total;
    enum scope scope;
    double system_energy_j;
    bool complete, system_complete;
};

/* A step, a restart or a run that was added up with others, or a group of them. */
struct part_summary {
    char *name;
    struct command_line command; /* empty unless all its runs had the same */
    struct provenance provenance;
    struct outcome outcome;
    size_t run_count;
    double start_unix_s, end_unix_s;
    struct total total; /* on its own, so parts that had a device together add up to too much */
    enum scope scope;
    struct portion attributed;
    bool complete;
};

struct window_channel {
    size_t channel_index; /* in the summary's channels */
    bool in_total;
    struct figures figures;
    struct interval unix_time; /* from the first window's beginning to the last one's end */
};

/* Where a name's energy comes from. Over several channels or hosts, the latest of these counts. */
enum window_method {
    WINDOW_CURVE,      /* its windows, each measured on the energy curve */
    WINDOW_FIT,        /* a fit of every reading to the windows that were open */
    WINDOW_UNRESOLVED, /* the mean power around it, since neither tells it from its neighbours */
};

/* All the windows of one name. */
struct window_summary {
    const char *name;
    const char *parent; /* the name whose windows hold all of these, or NULL. It forms no cycle */
    enum window_method method;
    int64_t count;
    struct total total;
    struct portion above_idle;
    /* Of a lone window's summary: its part of its name's energy. Otherwise all of that energy. */
    double share_j;
    double concurrency; /* the mean number of the name's windows that were open meanwhile */
    struct work_list work;
    LIST(struct window_channel) channels; /* in the order of the summary's */
};

struct summary {
    double start_unix_s;
    struct command_line command;  /* empty if there is none */
    struct provenance provenance; /* what all its hosts and parts have in common */
    struct outcome outcome;
    struct total total;
    enum scope scope;
    struct portion attributed; /* to the job, as docs/reference/method.md defines it */
    double idle_power_w;
    struct portion above_idle;
    struct work_list work; /* of the whole run */
    double system_energy_j;
    double energy_by_kind_j[KIND_COUNT];
    bool estimated, complete;
    bool system_complete; /* either total can be whole without the other */
    struct factors factors;
    struct tuning tuning;
    LIST(struct trial) trials;       /* of the tuning, in order */
    LIST(struct part_summary) parts; /* none for a single run */
    LIST(struct host_summary) hosts;
    LIST(struct channel_summary) channels; /* host by host */
    LIST(struct window_summary) windows;   /* in order of first use */
    struct total outside_windows; /* the time in which none was open; NaN with no windows */
    struct notes notes;
    struct curves curves;             /* empty unless they were asked for */
    struct names window_names, units; /* own the strings above */
    struct names uids;                /* of the channels */
};

/* Makes a summary of no hosts. */
void summary_init(struct summary *summary);
void summary_free(struct summary *summary);

/* Appends copies of the words. False when memory runs out. */
bool command_line_add(struct command_line *command, char *const *words, size_t count);
/* Empties it unless the other is the same. */
void command_line_keep_common(struct command_line *command, const struct command_line *other);
void command_line_free(struct command_line *command);

/* "counter", "power", ...; NULL for METHOD_NONE. */
const char *method_name(enum method method);
const char *scope_name(enum scope scope);
const char *window_method_name(enum window_method method);

/* "nvidia:0", or "node1/nvidia:0" where there are several hosts. */
void add_channel_name(struct text *out, const struct summary *summary, size_t index);

/* Whether some or all of its energy is unknown. */
bool has_gap(const struct figures *figures);
/* The lowest coverage of the devices in a window's total. Below 1, its energy is too low. */
double window_coverage(const struct window_summary *window);

/* From its first beginning on any channel to its last end. */
struct interval window_unix_time(const struct window_summary *window);

/* NaN where no work was done or no time passed. */
double joules_per_unit(const struct total *total, const struct work *work);
double joules_per_unit_uncertainty(const struct total *total, const struct work *work);
double units_per_joule(const struct total *total, const struct work *work);
double units_per_second(const struct total *total, const struct work *work);
