/* What a GPU is to be set to. A field that is NaN leaves that part of the GPU alone. */
#pragma once

#include "base/text.h"
#include "base/units.h"

struct setting {
    double power_limit_w;
};

/* Changes nothing. Every other setting starts from this one, since zero is a value. */
struct setting empty_setting(void);
bool setting_is_empty(struct setting setting);

/* For people: "250 W". */
struct label setting_label(struct setting setting);

/* Appends it as a word with no comma, from which setting_parse_word() gets it back exactly. */
void setting_add_word(struct text *out, struct setting setting);
bool setting_parse_word(const char *word, struct setting *setting);
