/* The notes that bear on a figure, as clauses without the advice, for readers of a paper. */
#pragma once

#include "base/text.h"
#include "model/notes.h"

/* One sentence, after a space. Nothing if no note bears on the figure. Only codes are read. */
void add_caveat_sentence(struct text *out, const struct notes *notes);
