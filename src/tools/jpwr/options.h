/* jpwr's command line. */
#pragma once

#include "base/array.h"
#include "tools/common/options.h"

#define METHOD_COUNT 4

/* One of jpwr's methods, and the source that stands for it. */
struct jpwr_method {
    const char *name, *source;
    const char *id_prefix; /* of the source's channels */
    bool named_by_label;   /* its columns have the sensor's name, not the device's number */
    bool has_counter_table;
};

struct jpwr_methods {
    const struct jpwr_method *items[METHOD_COUNT];
    size_t count;
};

struct jpwr_ranks {
    int own;
    bool listed, own_is_listed;
};

struct jpwr_options {
    struct jpwr_methods methods;
    double interval_ms;
    bool use_mpi, ignore_errors, as_csv;
    struct jpwr_ranks ranks;
    const char *suffix, *folder; /* NULL where not given */
    char **command;
};

/* False means that the command is done, and is to return *status. */
bool jpwr_parse(char **words, int rank, struct jpwr_options *options, int *status);
