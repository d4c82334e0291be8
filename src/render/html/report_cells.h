/* What the sections of a run's page have in common. */
#pragma once

#include "base/text.h"
#include "base/units.h"
#include "render/window_tree.h"

/* Separates one remark from those before it. */
struct text *next_remark(struct text *remarks);
/* As for the terminal, but a channel that has no such sensor is blank rather than "unknown". */
struct label mean_label(const struct figures *figures, enum quantity quantity);
/* Says what "fit" and "unresolved" mean, where a row is marked so. */
void add_method_legend(const struct window_tree *tree, struct text *out);
/* Says how many rows were left out, if any were, and where to find them. */
void add_left_out(struct text *out, size_t count, const char *plural);
