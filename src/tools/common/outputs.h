/* The files that --json, --csv and the like ask for, from the first check to the last byte. */
#pragma once

#include "analysis/analysis.h"
#include "formats/recording/readings_csv.h"
#include "render/csv/window_stream.h"
#include "tools/common/output_file.h"
#include "tools/common/trace_output.h"

#include <pthread.h>

enum output_type {
    OUTPUT_JSON,
    OUTPUT_HTML,
    OUTPUT_READINGS,
    OUTPUT_WINDOWS,
    OUTPUT_MARKDOWN,
    OUTPUT_TRACE,
    OUTPUT_COUNT
};

struct output_options {
    const char *paths[OUTPUT_COUNT]; /* NULL where not wanted */
    const char *joined_path;         /* a profiler's trace, to which OUTPUT_TRACE adds */
    bool quiet;
    struct factors factors;
    struct choices choices;
};

struct output {
    struct output_file file;
    struct text pending; /* rows that are yet to be written */
    int spool;           /* a scratch file of earlier rows, or -1 */
};

struct outputs {
    const struct output_options *options;
    struct output items[OUTPUT_COUNT];
    struct reading_rows readings;
    struct window_stream windows;
    struct trace_output trace;
    pthread_mutex_t pending_lock; /* never held during I/O */
    bool begun;
};

void outputs_init(struct outputs *outputs, const struct output_options *options);
/* What the files need. The sinks take rows from any thread and do no I/O, or else are empty. */
struct sink outputs_reading_sink(struct outputs *outputs);
struct analysis_options outputs_analysis_options(struct outputs *outputs);

/* Checks and opens every file, and changes none. */
bool outputs_open(struct outputs *outputs, int rank, struct error *error);
/* For a command that writes only at its end: new files are gone until then. */
void outputs_unlink_if_new(struct outputs *outputs);
/* Fails if an output is this file, which `name` names. */
bool outputs_check_not_input(const struct outputs *outputs, const struct stat *input,
                             const char *name, struct error *error);
/* Stdout, or stderr where a file has taken that, so that warnings still reach the user. */
int outputs_table_fd(const struct outputs *outputs);

/* Sets the pending rows aside, for a command that may yet fail and must then change nothing. */
void outputs_spool(struct outputs *outputs);
/*
 * Writes the pending rows. The first call empties every file. Any thread may call it, but not at
 * the same time as another call that touches the files.
 */
void outputs_flush(struct outputs *outputs);
/* After the last row: adds a note if the windows' table lacks a column. */
void outputs_explain(struct outputs *outputs, struct notes *notes);

/*
 * One of these ends it. The first complains of each failure, and returns false after any. With no
 * summary, each file gets just what the caller has put in its `pending`.
 */
bool outputs_finish(struct outputs *outputs, const struct summary *summary);
void outputs_abandon(struct outputs *outputs);
