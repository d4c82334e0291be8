/* The files of --df-out, under jpwr's names. */
#pragma once

#include "tools/common/output_file.h"
#include "tools/jpwr/tables.h"

/* None is open when zeroed. */
struct jpwr_files {
    const char *folder;
    struct output_file items[TABLE_COUNT];
};

/* Proves that each can be written, and changes none. */
bool jpwr_files_open(struct jpwr_files *files, const struct jpwr_options *options,
                     const struct jpwr_tables *tables, const char *host, struct error *error);
/* One of these ends it. The first complains of each failure, and tells `log` what it wrote. */
void jpwr_files_write(struct jpwr_files *files, const struct jpwr_tables *tables,
                      frame_renderer *render, struct text *log);
void jpwr_files_abandon(struct jpwr_files *files);
