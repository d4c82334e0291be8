/* Keeps a stream's marks, use and notes as lines of text, for a test to compare. */
#pragma once

#include "base/text.h"
#include "model/event.h"

/* "end step 0x3 100-200 tokens=5 thread=7 parent=epoch id:17" */
void describe_mark(struct text *lines, const struct mark *mark);
/* Adds those, "use 0 pid=7 100+50 40%" and "note CODE". The caller frees the text. */
struct sink event_list_sink(struct text *lines);
