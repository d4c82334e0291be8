/* The characters of a string that should be UTF-8, but may hold any bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define NOT_UTF8 UINT32_MAX

/* Reads a character and returns its length. A byte that begins none is read alone, as NOT_UTF8. */
size_t utf8_decode(const char *string, uint32_t *code);

/* Copies into a char array. What does not fit is cut off between two characters. */
#define COPY_UTF8(array, string) copy_utf8((array), sizeof(array), (string))
void copy_utf8(char *destination, size_t size, const char *string);
