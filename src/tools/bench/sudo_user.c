#include "tools/bench/sudo_user.h"

#include "base/number.h"
#include "tools/common/console.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool read_id(const char *variable, int64_t *id)
{
    const char *value = getenv(variable);
    return value && parse_integer(value, id) && *id >= 0 && *id < UINT32_MAX;
}

static bool cannot_act(const struct caller *caller, struct error *error)
{
    return fail(error, "cannot act as user %u, who called sudo: %s; to run as root, unset SUDO_UID",
                (unsigned)caller->uid, strerror(errno));
}

bool caller_find(struct caller *caller, struct error *error)
{
    int64_t uid;
    int64_t gid;
    *caller = (struct caller){0};
    if (geteuid() != 0 || !getenv("SUDO_UID"))
        return true;
    if (!read_id("SUDO_UID", &uid))
        return fail(error, "SUDO_UID is not a user's number; to run as root, unset it");
    if (uid == 0)
        return true;
    const struct passwd *user = getpwuid((uid_t)uid);
    if (!read_id("SUDO_GID", &gid))
        gid = user ? user->pw_gid : uid;
    *caller = (struct caller){true, (uid_t)uid, (gid_t)gid, .own_gid = getegid()};
    if (!user)
        return setgroups(1, &caller->gid) == 0 || cannot_act(caller, error);
    /* sudo points these at root, where the user's program could keep no cache. */
    text_printf(&caller->variables[0], "HOME=%s", user->pw_dir);
    text_printf(&caller->variables[1], "USER=%s", user->pw_name);
    text_printf(&caller->variables[2], "LOGNAME=%s", user->pw_name);
    return initgroups(user->pw_name, caller->gid) == 0 || cannot_act(caller, error);
}

void caller_free(struct caller *caller)
{
    for (size_t i = 0; i < CALLER_VARIABLES; i++)
        text_free(&caller->variables[i]);
}

bool caller_begin_acting(const struct caller *caller, struct error *error)
{
    if (!caller->present || (setegid(caller->gid) == 0 && seteuid(caller->uid) == 0))
        return true;
    cannot_act(caller, error);
    caller_end_acting(caller);
    return false;
}

void caller_end_acting(const struct caller *caller)
{
    /* Without root we could not put the limits back. The guardian will, once we have gone. */
    if (caller->present && (seteuid(0) != 0 || setegid(caller->own_gid) != 0)) {
        complain("cannot become root again: %s", strerror(errno));
        _exit(STATUS_FAILED);
    }
}

void caller_become(const struct caller *caller)
{
    if (caller->present && (setgid(caller->gid) != 0 || setuid(caller->uid) != 0))
        _exit(STATUS_REFUSED);
}
