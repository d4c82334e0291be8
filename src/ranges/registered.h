/* The strings that a program registers with NVTX, and the names of its domains. */
#pragma once

/*
 * A lasting copy, cut to a name's length, which serves as the string's handle. Equal strings get
 * one copy. NULL for NULL or "", and when memory runs out.
 */
const char *registered_string(const char *string);
