#include "base/error.h"

#include "base/number.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

bool fail(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    locale_t previous = uselocale(plain_locale());
    vsnprintf(error->message, sizeof error->message, format, arguments);
    uselocale(previous);
    va_end(arguments);
    return false;
}

bool fail_out_of_memory(struct error *error)
{
    return fail(error, "out of memory; free some, or raise the process's limit");
}

const char *creation_remedy(int cause, const char *usual)
{
    if (cause == EMFILE)
        return "raise `ulimit -n`";
    return cause == ENOSPC || cause == EDQUOT ? "free some space there" : usual;
}
