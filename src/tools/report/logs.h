/* Other tools' logs, for `joules report`. Two of them may well show the same devices. */
#pragma once

#include "formats/logs/import.h"
#include "tools/common/options.h"
#include "tools/common/tally.h"
#include "tools/report/inputs.h"

struct log_options {
    struct import_options import;
    const char *windows_path;
    bool add; /* the user says that the logs show different devices */
};

/* --columns, --windows and the like, into a struct log_options. */
extern const struct option_spec log_options[];

bool tally_logs(struct tally *tally, struct inputs *inputs, const struct log_options *options,
                struct error *error);
