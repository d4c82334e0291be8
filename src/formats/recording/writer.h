/* Events as the lines of a recording. */
#pragma once

#include "base/text.h"
#include "formats/recording/format.h"

/* Zeroed at first. The caller takes lines out of `text`, and frees it. */
struct record_writer {
    struct text text;
    /* It will get no samples, and so writes format 1, which every release reads. */
    bool has_no_samples;
    struct sample_context context;
    int64_t clock_line_us; /* when the time was last written in full */
    bool has_clock;
    uint32_t checksum;
};

/* Samples should have been through sample_round(). */
struct sink record_writer_sink(struct record_writer *writer);

/* Appends a space and a string, with whatever would split or end a line as %XX. */
void record_add_word(struct text *text, const char *word);
/* Appends " key=value" for each field of the channel that is set. */
void record_add_channel(struct text *text, const struct channel *channel);
/* Appends " unit=amount" for each unit. */
void record_add_work(struct text *text, const struct work_counts *work);
/* Appends the line that goes before a mark with a thread, a parent or tags. */
void record_add_detail(struct text *text, const struct mark *mark);
