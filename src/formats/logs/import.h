/* Other tools' logs, as event streams. */
#pragma once

#include "base/error.h"
#include "formats/logs/options.h"
#include "model/event.h"

/*
 * Reads the log on `fd`, which may be a pipe, and emits a whole stream for each host. `name` is for
 * messages. On failure, whatever was emitted is to be thrown away.
 */
bool import_log(int fd, const char *name, const struct import_options *options, struct sink sink,
                struct error *error);
