/* A name as lower-case words, so that "GPU0 Power (W)" and "gpu_0_powerW" are the same. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define MAX_WORDS 16

struct words {
    size_t count;
    char items[MAX_WORDS][24]; /* letters, digits, "%" or "/" */
    char spelt[MAX_WORDS][4];  /* how each begins, in its own case: "mW" is not "MW" */
    char joined[96];           /* all of them with nothing between: "gpu0powerw" */
    bool has_small_letters;
};

void split_words(const char *name, struct words *words);

/* In these, `list` is words with spaces between them. */
bool word_in(const char *word, const char *list);
bool words_have(const struct words *words, const char *list);
/* Whether it has all of them, one straight after another. */
bool words_have_phrase(const struct words *words, const char *list);
