/* What was measured and how, in a paper's words. Each sentence comes after a space. */
#pragma once

#include "model/summary.h"
#include "render/text/grid.h"

/* Whether nothing shows that joules took the readings itself. */
bool is_from_log(const struct summary *summary);
/* "8 × NVIDIA H100 on 2 hosts". Nothing unless an accelerator in the total has a name. */
void add_hardware(struct text *out, const struct summary *summary);
/* What the figure leaves out, where it comes from, and the versions. */
void add_setup_sentences(struct text *out, const struct summary *summary);
/* The same and the labels, as rows of a title and a value. */
void add_setup_rows(struct grid *grid, const struct summary *summary);
/* The command as code, cut short if it is long. This alone is Markdown already. */
void add_command_code(struct text *out, const struct summary *summary);
