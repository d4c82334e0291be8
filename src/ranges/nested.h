/* Ranges that are pushed and popped. They nest within one thread and one domain. */
#pragma once

/*
 * `domain` is any address that tells one domain from the others. Its name and the message may be
 * NULL. These return the range's level, from 0, or -1 if there is no such range.
 */
int nested_push(const void *domain, const char *domain_name, const char *message);
int nested_pop(const void *domain);
