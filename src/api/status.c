#include "api/objects.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct error last_error;

const char *joules_version(void)
{
    return JOULES_VERSION;
}

const char *joules_error_message(void)
{
    return last_error.message;
}

joules_status api_fail(joules_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error.message, sizeof last_error.message, format, arguments);
    va_end(arguments);
    return status;
}

joules_status api_fail_null(const char *function)
{
    return api_fail(JOULES_ERROR_ARGUMENT, "%s was given NULL where it needs an object", function);
}

joules_status api_fail_memory(void)
{
    fail_out_of_memory(&last_error);
    return JOULES_ERROR_MEMORY;
}

joules_status api_fail_forked(void)
{
    return api_fail(JOULES_ERROR_FORKED,
                    "this monitor was opened before a fork, so only the parent has its figures; "
                    "ask there, or start the child by spawn or exec and open a new monitor in it");
}
