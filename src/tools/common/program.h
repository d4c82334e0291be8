/* The program that a command names: found as a shell finds it, or the reason why it cannot run. */
#pragma once

#include "base/error.h"

/* Whether it can be found and run, as far as shows without trying. If not, *status is 126 or 127.
 */
bool program_check(const char *program, int *status, struct error *error);

/* Replaces this process with the command, or returns why not. Safe between fork and exec. */
int program_exec(char *const *command, char *const *environment);
/* Puts that cause in words, and returns 126 or 127. */
int program_explain(const char *program, int cause, struct error *error);
