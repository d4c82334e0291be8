/* Runs a vendor's command from inside somebody else's program, which must not notice. */
#pragma once

#include "base/text.h"

/* Looks in the absolute folders of PATH. */
bool find_program(const char *name, char *path, size_t size);

/*
 * Runs the program with no arguments, and appends all that it prints. False if it fails or is
 * still running after timeout_s.
 *
 * This process gets no SIGCHLD, and its wait() calls see no child. The program inherits none of
 * its descriptors, and is killed, with its process group, if this process dies in any way.
 */
bool capture_output(const char *path, double timeout_s, struct text *output, struct error *error);
