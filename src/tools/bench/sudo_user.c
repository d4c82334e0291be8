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

static bool cannot_act(const struct sudo_user *user, struct error *error)
{
    return fail(error, "cannot act as user %u, who called sudo: %s; to run as root, unset SUDO_UID",
                (unsigned)user->uid, strerror(errno));
}

bool sudo_user_find(struct sudo_user *user, struct error *error)
{
    int64_t uid;
    int64_t gid;
    *user = (struct sudo_user){0};
    if (geteuid() != 0 || !getenv("SUDO_UID"))
        return true;
    if (!read_id("SUDO_UID", &uid))
        return fail(error, "SUDO_UID is not a user's number; to run as root, unset it");
    if (uid == 0)
        return true;
    const struct passwd *account = getpwuid((uid_t)uid);
    if (!read_id("SUDO_GID", &gid))
        gid = account ? account->pw_gid : uid;
    *user = (struct sudo_user){true, (uid_t)uid, (gid_t)gid, .own_gid = getegid()};
    if (!account)
        return setgroups(1, &user->gid) == 0 || cannot_act(user, error);
    /* sudo points these at root, where the user's program could keep no cache. */
    text_printf(&user->variables[0], "HOME=%s", account->pw_dir);
    text_printf(&user->variables[1], "USER=%s", account->pw_name);
    text_printf(&user->variables[2], "LOGNAME=%s", account->pw_name);
    return initgroups(account->pw_name, user->gid) == 0 || cannot_act(user, error);
}

void sudo_user_free(struct sudo_user *user)
{
    for (size_t i = 0; i < SUDO_USER_VARIABLES; i++)
        text_free(&user->variables[i]);
}

bool sudo_user_begin_acting(const struct sudo_user *user, struct error *error)
{
    if (!user->present || (setegid(user->gid) == 0 && seteuid(user->uid) == 0))
        return true;
    cannot_act(user, error);
    sudo_user_end_acting(user);
    return false;
}

void sudo_user_end_acting(const struct sudo_user *user)
{
    /* Without root we could not put the limits back. The guardian will, once we have gone. */
    if (user->present && (seteuid(0) != 0 || setegid(user->own_gid) != 0)) {
        complain("cannot become root again: %s", strerror(errno));
        _exit(STATUS_FAILED);
    }
}

void sudo_user_become(const struct sudo_user *user)
{
    if (user->present && (setgid(user->gid) != 0 || setuid(user->uid) != 0))
        _exit(STATUS_REFUSED);
}
