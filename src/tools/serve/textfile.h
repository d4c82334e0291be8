/* The file that node_exporter reads. */
#pragma once

#include "base/text.h"

/* Replaces the file in one step, so that a reader never sees a part of it. */
bool textfile_replace(const char *path, struct text *text, struct error *error);
