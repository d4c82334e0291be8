/*
 * A self-contained page, piece by piece. Every string that is passed in comes out as text, whatever
 * it holds. All but the charts can be read without scripts.
 */
#pragma once

#include "base/text.h"

void html_text(struct text *out, const char *string);
/* <tag class="class_name">string</tag>. The class may be NULL. */
void html_element(struct text *out, const char *tag, const char *class_name, const char *string);
/* A space, then name="value". */
void html_attribute(struct text *out, const char *name, const char *value);

void html_begin(struct text *out, const char *title, const char *subtitle);
void html_end(struct text *out);

/* `id` is for links. */
void html_section_begin(struct text *out, const char *id, const char *heading);
void html_section_end(struct text *out);

/* A figure that is shown large. The first of a group is the largest. */
struct card {
    const char *title, *value;
    const char *detail, *warning; /* each may be NULL or empty */
};

void html_cards_begin(struct text *out);
void html_card(struct text *out, struct card card);
void html_cards_end(struct text *out);

void html_note(struct text *out, const char *note);
