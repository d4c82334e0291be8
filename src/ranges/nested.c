#include "ranges/nested.h"

#include "ranges/entry.h"
#include "ranges/range_name.h"
#include "ranges/sender.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>

#define MAX_DEPTH 256
#define MAX_OPEN_DOMAINS 64 /* in one thread */
#define SKIPPED                                                                                    \
    "A thread had more than 256 ranges open in one domain, or ranges open in more than 64 "        \
    "domains, so the further ones are missing. Check that each push has its pop."

struct range_stack {
    const void *domain;
    int depth;                   /* of all its open ranges */
    LIST(struct window) windows; /* of the outermost ones */
};

typedef LIST(struct range_stack) stack_list;

static _Thread_local stack_list stacks;
static pthread_key_t thread_end_key;
static bool has_thread_end_key;

/* What a thread leaves open would otherwise last as long as the process. */
static void end_thread(void *unused)
{
    (void)unused;
    if (!enter_library())
        return;
    for (size_t i = 0; i < stacks.count; i++) {
        struct range_stack *stack = &stacks.items[i];
        while (stack->windows.count > 0)
            sender_end(&stack->windows.items[--stack->windows.count]);
        free(stack->windows.items);
    }
    free(stacks.items);
    stacks = (stack_list){0};
    leave_library();
}

static void make_thread_end_key(void)
{
    has_thread_end_key = pthread_key_create(&thread_end_key, end_thread) == 0;
}

static struct range_stack *add_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_thread_end_key);
    if (stacks.count == MAX_OPEN_DOMAINS || !has_thread_end_key ||
        pthread_setspecific(thread_end_key, &stacks) != 0)
        return NULL;
    return LIST_ADD(&stacks);
}

static struct range_stack *find_stack(const void *domain)
{
    for (size_t i = 0; i < stacks.count; i++)
        if (stacks.items[i].domain == domain)
            return &stacks.items[i];
    return NULL;
}

static struct range_stack *claim_stack(const void *domain)
{
    struct range_stack *stack = find_stack(domain);
    for (size_t i = 0; !stack && i < stacks.count; i++)
        if (stacks.items[i].depth == 0)
            stack = &stacks.items[i];
    stack = stack ? stack : add_stack();
    if (stack)
        stack->domain = domain;
    return stack;
}

/* Inside a range that has no window, none has one, so that the pops stay in step. */
static bool begin_window(struct range_stack *stack, const char *name)
{
    size_t count = stack->windows.count;
    if (count != (size_t)stack->depth || count == MAX_DEPTH || !LIST_ADD(&stack->windows))
        return false;
    struct window *windows = stack->windows.items;
    sender_begin(&windows[count], name, count > 0 ? windows[count - 1].mark.name : NULL, true);
    return true;
}

int nested_push(const void *domain, const char *domain_name, const char *message)
{
    if (!enter_library())
        return -1;
    struct range_name name;
    struct range_stack *stack = claim_stack(domain);
    if (!stack || !begin_window(stack, range_name_make(&name, domain_name, message)))
        sender_note_skipped(SKIPPED);
    int level = stack && stack->depth < INT_MAX ? stack->depth++ : -1;
    leave_library();
    return level;
}

int nested_pop(const void *domain)
{
    if (!enter_library())
        return -1;
    struct range_stack *stack = find_stack(domain);
    int level = stack && stack->depth > 0 ? --stack->depth : -1;
    if (level >= 0 && (size_t)level < stack->windows.count)
        sender_end(&stack->windows.items[--stack->windows.count]);
    leave_library();
    return level;
}
