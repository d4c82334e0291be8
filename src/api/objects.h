/* The objects behind joules.h. */
#pragma once

#include "joules.h"

#include "analysis/analysis_options.h"
#include "analysis/power_rows.h"
#include "base/text.h"
#include "formats/read_options.h"
#include "monitor/windows/windows.h"

struct joules_options {
    char *sources, *devices, *meter_command, *output, *windows_csv;
    int *gpus;
    size_t gpu_count;
    double interval_s, idle_s;
    bool edges_only, measured_only, keep_power, keep_details;
    struct choices choices;
    struct given_tags labels;
    struct read_options read;
    struct names read_values; /* own its strings */
};

struct details;
struct rows_file;
struct named_windows;

struct joules_monitor {
    struct monitor *monitor;
    struct rows_file *rows_file;
    struct power_rows power_rows;
    char *recording_folder; /* absolute, or NULL */
    struct choices choices;
    atomic_bool has_stopped;
    _Atomic(struct named_windows *) held;
};

struct joules_window {
    struct window window;
    struct monitor *monitor;
};

struct listed_note {
    const struct note *note;
    int channel_index;
};

struct joules_result {
    struct summary summary;
    LIST(struct listed_note) notes; /* all of the summary's */
    bool final, of_window;
    struct text json, table;
    struct details *details; /* or NULL */
};

/* Sets this thread's message, and returns the status. */
joules_status api_fail(joules_status status, const char *format, ...) PRINTF_LIKE(2);
joules_status api_fail_null(const char *function);
joules_status api_fail_memory(void);
joules_status api_fail_forked(void);

/* A result with an empty summary, or NULL. */
joules_result *result_new(bool final);
/* Hands the result out if it was filled, and frees it if not. */
joules_status result_deliver(joules_result *made, bool filled, joules_result **result);

/* Points the options' sinks at it. NULL when memory runs out. */
struct details *details_new(struct analysis_options *options);
/* After the last event. False if memory has run out. */
bool details_finish(struct details *details, struct summary *summary);
void details_free(struct details *details);

void named_windows_free(joules_monitor *monitor);

/* NULL on failure. */
struct rows_file *rows_file_open(const char *path, struct error *error);
void rows_file_attach(struct rows_file *file, struct monitor_options *options);
/* Replaces what the file held. It comes last, so that a failure to open loses nothing. */
void rows_file_begin(struct rows_file *file);
/* Adds a note if a write has failed, or a column is missing. */
void rows_file_explain(struct rows_file *file, struct notes *notes);
void rows_file_close(struct rows_file *file);
