#include "tools/common/program.h"

#include "tools/common/console.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_LINE_BYTES 256 /* as much as Linux reads of a script */
/* Causes of our own, beside the values of errno. */
#define NO_INTERPRETER (-1)
#define UNUSABLE_INTERPRETER (-2)
#define NO_LOADER (-3)

static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    if (!S_ISREG(status.st_mode))
        return EACCES;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) != 0 && errno == EACCES ? EACCES : 0;
}

/* Returns how many bytes it read. They may run on past the line. */
static size_t read_first_line(const char *path, char line[static FIRST_LINE_BYTES])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t length = read(fd, line, FIRST_LINE_BYTES);
    close(fd);
    return length < 0 ? 0 : (size_t)length;
}

/* Whether its first line holds a zero byte. */
static bool is_binary(const char *path)
{
    char line[FIRST_LINE_BYTES + 1] = {0};
    size_t length = read_first_line(path, line);
    return strlen(line) < length && !strchr(line, '\n');
}

/* Whatever is in doubt is left to exec. */
static int check_interpreter(const char *script)
{
    char line[FIRST_LINE_BYTES + 1] = {0};
    bool names_one = read_first_line(script, line) > 2 && strncmp(line, "#!", 2) == 0;
    char *interpreter = line + 2 + strspn(line + 2, " \t");
    char *end = interpreter + strcspn(interpreter, " \t\n");
    if (!names_one || end == interpreter || end == line + FIRST_LINE_BYTES)
        return 0;
    *end = '\0';
    int cause = check_executable(interpreter);
    if (cause == 0)
        return 0;
    return cause == ENOENT ? NO_INTERPRETER : UNUSABLE_INTERPRETER;
}

/* 0, or why exec would fail. */
static int check_file(const char *path)
{
    int cause = check_executable(path);
    return cause ? cause : check_interpreter(path);
}

static int search_path(const char *program, char path[static PATH_MAX])
{
    const char *folders = getenv("PATH");
    int cause = ENOENT;
    for (const char *folder = folders ? folders : "/bin:/usr/bin"; *program; folder++) {
        int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length > 0 ? "/" : "", program);
        int found = check_file(path);
        if (found == 0)
            return 0;
        /* A folder on PATH that we may not search says nothing about the program. */
        if (found == EACCES && access(path, F_OK) == 0)
            cause = EACCES;
        else if (found == NO_INTERPRETER || found == UNUSABLE_INTERPRETER)
            cause = found;
        folder += length;
        if (!*folder)
            break;
    }
    return cause;
}

/* As check_file(), for the file that the name leads to. */
static int find(const char *program, char path[static PATH_MAX])
{
    copy_string(path, PATH_MAX, program);
    return strchr(program, '/') ? check_file(program) : search_path(program, path);
}

bool program_check(const char *program, int *status, struct error *error)
{
    char path[PATH_MAX];
    int cause = find(program, path);
    if (cause)
        *status = program_explain(program, cause, error);
    return !cause;
}

int program_exec(char *const *command, char *const *environment)
{
    char path[PATH_MAX];
    bool found = find(command[0], path) == 0;
    bool binary = found && is_binary(path);
    /* execvpe() hands /bin/sh whatever the kernel refuses, which suits only a script. */
    if (binary && execve(path, command, environment) != 0 && errno == ENOEXEC)
        return ENOEXEC;
    execvpe(command[0], command, environment);
    if (found && errno == ENOENT)
        return binary ? NO_LOADER : NO_INTERPRETER;
    return errno;
}

int program_explain(const char *program, int cause, struct error *error)
{
    if (cause == NO_LOADER) {
        fail(error,
             "cannot run '%s': its loader was not found; it may have been built for another "
             "system, and readelf -l names the loader",
             program);
        return STATUS_NOT_FOUND;
    }
    if (cause == NO_INTERPRETER || cause == UNUSABLE_INTERPRETER) {
        fail(error,
             "cannot run '%s': its interpreter %s; check its #! line, and that its line ends are "
             "not Windows'",
             program, cause == NO_INTERPRETER ? "was not found" : "cannot be run");
        return cause == NO_INTERPRETER ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
    }
    const char *remedy = "";
    if (cause == EACCES)
        remedy = "; make it executable with chmod +x, or start it through its interpreter";
    else if (cause == ENOEXEC)
        remedy = "; it may have been built for another kind of machine";
    else if (cause == ENOENT && strchr(program, ' '))
        remedy = "; to run a line of shell, put sh -c before it";
    else if (cause == ENOENT && !strchr(program, '/') && strchr(program, '='))
        remedy = "; to set a variable, put env before it";
    else if (cause == ENOENT && access(program, F_OK) == 0)
        remedy = "; for a program in this folder, put ./ before its name";
    fail(error, "cannot run '%s': %s%s", program,
         cause == ENOENT ? "command not found" : strerror(cause), remedy);
    return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE;
}
