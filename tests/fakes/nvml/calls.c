/* Starting and stopping, and what every call goes through. */
#include "events.h"
#include "machine.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#define FORKED_CALLS "forked"

struct machine machine;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t driver_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned users;
static _Atomic pid_t owner;

/* For each row of the shared table of calls that this process has used, the name's address. */
static const char *_Atomic known_functions[MAX_FUNCTIONS];

static size_t find_or_add_row(const char *function)
{
    lock_machine();
    lock_state(true);
    size_t row = 0;
    while (machine.shared->calls[row].function[0] &&
           strcmp(machine.shared->calls[row].function, function) != 0)
        if (++row == MAX_FUNCTIONS)
            abort();
    snprintf(machine.shared->calls[row].function, FUNCTION_NAME_BYTES, "%s", function);
    known_functions[row] = function;
    lock_state(false);
    unlock_machine();
    return row;
}

void count_call(const char *function, const struct gpu *gpu)
{
    size_t row = 0;
    while (row < MAX_FUNCTIONS && known_functions[row] != function)
        row++;
    if (row == MAX_FUNCTIONS)
        row = find_or_add_row(function);
    machine.shared->calls[row].counts[gpu ? 1 + gpu->index : 0]++;
}

static void delay(double delay_s)
{
    while (isinf(delay_s))
        pause();
    struct timespec left = ns_to_timespec(s_to_ns(delay_s));
    while (delay_s > 0 && nanosleep(&left, &left) != 0)
        continue;
}

/* As unfair as a mutex may be: a thread that calls again at once goes before those that wait. */
static void delay_under_lock(double delay_s)
{
    static pthread_t last_holder;
    static int64_t released_ns;
    pthread_mutex_lock(&driver_lock);
    while (monotonic_ns() - released_ns < NS_PER_MS &&
           !pthread_equal(last_holder, pthread_self())) {
        pthread_mutex_unlock(&driver_lock);
        delay(0.001);
        pthread_mutex_lock(&driver_lock);
    }
    delay(delay_s);
    last_holder = pthread_self();
    released_ns = monotonic_ns();
    pthread_mutex_unlock(&driver_lock);
}

static nv_status apply_rules(const struct rules *rules, const char *function)
{
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *rule = &rules->items[i];
        if (strcmp(rule->function, "*") != 0 && strcmp(rule->function, function) != 0)
            continue;
        if (now_s() < rule->from_s || now_s() >= rule->until_s)
            continue;
        if (machine.one_lock)
            delay_under_lock(rule->delay_s);
        else
            delay(rule->delay_s);
        if (rule->status != NV_SUCCESS)
            return rule->status;
    }
    return NV_SUCCESS;
}

static void make_state_lock_once(void)
{
    if (TEMP_FAILURE_RETRY(lockf(machine.state_fd, F_LOCK, 0)) != 0)
        abort();
    if (!machine.shared->has_lock) {
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
        pthread_mutex_init(&machine.shared->lock, &attributes);
        pthread_mutexattr_destroy(&attributes);
        machine.shared->has_lock = true;
    }
    if (lockf(machine.state_fd, F_ULOCK, 0) != 0)
        abort();
}

static bool start_machine(void)
{
    char path[PATH_MAX];
    const char *folder = getenv(FOLDER_VARIABLE);
    snprintf(path, sizeof path, "%s/config", folder ? folder : "");
    FILE *config = folder ? fopen(path, "re") : NULL;
    if (!config)
        return false;
    config_read(config);
    fclose(config);

    machine.events_fd = open_in_folder("events", O_RDONLY);
    machine.events_read_bytes = 0;
    machine.state_fd = open_in_folder("state", O_RDWR);
    machine.shared = MAP_FAILED;
    if (machine.events_fd >= 0 && ftruncate(machine.state_fd, sizeof(struct shared)) == 0)
        machine.shared = mmap(NULL, sizeof(struct shared), PROT_READ | PROT_WRITE, MAP_SHARED,
                              machine.state_fd, 0);
    if (machine.shared == MAP_FAILED) {
        close(machine.events_fd);
        close(machine.state_fd);
        config_free();
        return false;
    }
    make_state_lock_once();
    int64_t unset = 0;
    atomic_compare_exchange_strong(&machine.shared->origin_ns, &unset, monotonic_ns());
    owner = getpid();
    return true;
}

static void release_machine(void)
{
    lock_machine();
    if (--users == 0) {
        owner = 0;
        for (size_t row = 0; row < MAX_FUNCTIONS; row++)
            known_functions[row] = NULL;
        munmap(machine.shared, sizeof(struct shared));
        close(machine.events_fd);
        close(machine.state_fd);
        config_free();
    }
    unlock_machine();
}

double now_s(void)
{
    return ns_to_s(monotonic_ns() - machine.shared->origin_ns);
}

void lock_machine(void)
{
    pthread_mutex_lock(&mutex);
}

void unlock_machine(void)
{
    pthread_mutex_unlock(&mutex);
}

void lock_state(bool locked)
{
    if (!locked)
        pthread_mutex_unlock(&machine.shared->lock);
    else if (pthread_mutex_lock(&machine.shared->lock) == EOWNERDEAD)
        pthread_mutex_consistent(&machine.shared->lock);
}

nv_status begin_call(const char *function, const struct gpu *gpu)
{
    if (owner == 0)
        return NV_ERROR_UNINITIALIZED;
    if (owner != getpid())
        count_call(FORKED_CALLS, NULL);
    count_call(function, gpu);
    nv_status status = apply_rules(&machine.rules, function);
    return status == NV_SUCCESS && gpu ? apply_rules(&gpu->rules, function) : status;
}

nv_status copy_out(char *destination, unsigned size, const char *string)
{
    return (unsigned)snprintf(destination, size, "%s", string) < size ? NV_SUCCESS
                                                                      : NV_ERROR_INSUFFICIENT_SIZE;
}

nv_status nvmlInit_v2(void)
{
    lock_machine();
    bool started = users > 0 || start_machine();
    users += started;
    unlock_machine();
    if (!started)
        return NV_ERROR_DRIVER_NOT_LOADED;
    nv_status status = begin_call(__func__, NULL);
    if (status != NV_SUCCESS)
        release_machine();
    return status;
}

nv_status nvmlInitWithFlags(unsigned flags)
{
    (void)flags;
    return nvmlInit_v2();
}

nv_status nvmlShutdown(void)
{
    nv_status status = begin_call(__func__, NULL);
    if (status != NV_ERROR_UNINITIALIZED)
        release_machine();
    return status;
}

const char *nvmlErrorString(nv_status status)
{
    return status == NV_SUCCESS ? "Success" : "Simulated failure";
}

nv_status nvmlSystemGetDriverVersion(char *version, unsigned size)
{
    nv_status status = begin_call(__func__, NULL);
    return status == NV_SUCCESS ? copy_out(version, size, machine.driver_version) : status;
}
